// What the iterative engine asks of a device: products with the matrix of terms, Φ, or with a kernel matrix.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "backend/data.hpp"
#include "backend/dual.hpp"
#include "common/kernel_system.hpp"
#include "common/plans.hpp"
#include "common/row_steps.hpp"

namespace gramian::backend {

// One visit to every row: values = Φv, then the task, and then products = Φᵀ values. A vector has one number for each
// output of each term, term after term. An empty one leaves out its product.
struct RowPass {
  RowTask task;
  std::span<const double> v = {};
  std::span<double> products = {};
  // Whether the products take the square of each entry of Φ. Whitening is then left out.
  bool squared = false;
};

// Φ, ready on one device. It has at least one row.
class TermMatrix {
 public:
  virtual ~TermMatrix() = default;
  virtual RowSums pass(const RowPass& pass, const Watch& watch) = 0;
};

// A Φ that is computed from its plan at each pass, and never exists whole.
class StreamedTerms : public TermMatrix {
 public:
  // The lower triangle of SᵀS. Each row of the sketch S is a bucket: the sum of up to `bucket_size` rows of Φ that lie
  // far apart, each times its sketch_factor. With a size of 1 that is the Hessian itself. `curvatures` is on the
  // device.
  virtual Dense sketch(const double* curvatures, Index bucket_size, const Watch& watch) = 0;
  // The Hessian to a few digits, if the device has a way to it that is cheaper than a sketch with such buckets.
  virtual std::optional<Dense> cheap_hessian(const double* /*curvatures*/, Index /*bucket_size*/,
                                             const Watch& /*watch*/) {
    return std::nullopt;
  }
};

// A kernel matrix that is computed at each product.
class KernelProduct {
 public:
  virtual ~KernelProduct() = default;
  // Writes a run of Kv, from its row `first` on. Both vectors are in the back end's Storage. Needs: at least one row.
  virtual void multiply(const double* v, Index first, std::span<double> product, const Watch& watch) = 0;
};

class IterativeOperations {
 public:
  virtual ~IterativeOperations() = default;

  // The results borrow the arguments. The sparse rows are Φ itself.
  virtual std::unique_ptr<StreamedTerms> streamed(const BasisPlan& plan, const Matrix& x, const Watch& watch) = 0;
  virtual std::unique_ptr<TermMatrix> sparse(const Matrix& rows) = 0;
  // As Backend::points.
  virtual std::unique_ptr<KernelProduct> kernel(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                                Precision precision, const Watch& watch) = 0;
  // Applies the sweep to each of its rows, of which it needs at least one, and returns their sums.
  virtual RowSums sweep(const SystemSweep& sweep) = 0;

  // These copy between the host and this back end's Storage, and clear the latter.
  virtual void send(std::span<const double> from, double* to) = 0;
  virtual void fetch(const double* from, std::span<double> to) = 0;
  virtual void clear(double* values, Index count) = 0;
  // Whether the device is at its best with a long chain of small steps, as coordinate descent takes on the host.
  [[nodiscard]] virtual bool suits_serial_steps() const = 0;
};

}  // namespace gramian::backend
