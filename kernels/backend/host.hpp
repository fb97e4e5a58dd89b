// What only the CPU does. It is linked into the library, so it is always there.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.hpp"

namespace gramian::backend {

// Needs: resources with no default left in them.
std::unique_ptr<Backend> open_cpu(Resources resources);
// The instruction set that the CPU kernels use on this machine.
std::string cpu_instructions();

// The positions of the working set that follows `last`, by the rule in common/smo.hpp.
std::vector<Index> next_working_set(const Variables& problem, const Sides& ends, std::span<const Index> last,
                                    Index capacity);

// Points laid out for one row at a time. Any number of threads may share them.
class RowKernel {
 public:
  virtual ~RowKernel() = default;
  [[nodiscard]] virtual Index scratch_bytes() const = 0;
  // Points::expand for one row, on the calling thread, with no allocation.
  virtual void expand(VectorView row, std::span<std::byte> scratch, std::span<double> outputs) const = 0;
};

// Every row of x is a point. The plan must outlive the result.
std::unique_ptr<RowKernel> row_kernel(const KernelPlan& plan, const Matrix& x, const Expansion& expansion,
                                      Precision precision);

// A basis laid out for one row at a time. Any number of threads may share it.
class RowBasis {
 public:
  virtual ~RowBasis() = default;
  [[nodiscard]] virtual Index scratch_size() const = 0;
  // The row's terms, which lie in `scratch`. It runs on the calling thread, with no allocation.
  [[nodiscard]] virtual std::span<const double> terms(VectorView row, std::span<double> scratch) const = 0;
};

// The plan must outlive the result.
std::unique_ptr<RowBasis> row_basis(const BasisPlan& plan, Index columns);

}  // namespace gramian::backend
