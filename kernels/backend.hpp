// The one interface between the engines in src/ and the devices. Its operations are coarse, so that each back end
// is free to fuse, tile and cache. Arguments and results are in host memory, and every operation repeats bit for bit.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <gramian/context.hpp>
#include <gramian/error.hpp>
#include <gramian/views.hpp>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "common/basis.hpp"
#include "common/kernel_function.hpp"
#include "common/smo.hpp"

namespace gramian::backend {

// How a long operation hears of a cancellation, and tells how far it is.
struct Watch {
  std::stop_token stop = {};
  std::function<void(double)> on_fraction = {};

  // For any thread.
  void check() const {
    if (stop.stop_requested()) throw Cancelled();
  }
  // For the calling thread.
  void reached(Index done, Index total) const {
    check();
    if (on_fraction) on_fraction(static_cast<double>(done) / static_cast<double>(total));
  }
};

// ---- The Gram engine ----

// The basis functions: term t is the product of the standardised inputs factors[starts[t]], ...,
// factors[starts[t + 1] - 1]. A term without factors is the constant 1.
struct BasisPlan {
  std::vector<Affine> inputs;
  std::vector<Index> starts{0};
  std::vector<Index> factors;

  [[nodiscard]] Index terms() const { return std::ssize(starts) - 1; }
  [[nodiscard]] TermTable table() const { return {starts.data(), factors.data()}; }
};

// [Φ y], which never exists whole: the rows of x through the plan, beside the standardised targets.
struct Design {
  const BasisPlan& plan;
  MatrixView x;
  VectorView y = {};
  Affine target = {};
};

// A Cholesky factor, kept on the device.
class Factor {
 public:
  virtual ~Factor() = default;
  // The 0-based column at which the matrix proved not positive definite, or -1 if it is.
  [[nodiscard]] virtual Index failed_column() const = 0;
  // b ← A⁻¹b
  virtual void solve(std::span<double> b) = 0;
};

// ---- The dual engine ----

enum class Precision { float32, float64 };

// A kernel on the points (x − shift) · scale. The scale carries γ.
struct KernelPlan {
  KernelFunction function;
  std::vector<double> shift;
  double scale = 1;
};

// sums[i] += Σⱼ weights[j] · K(targets[i], sources[j]). Targets and sources are point numbers.
struct KernelSum {
  std::span<const Index> targets;
  std::span<const Index> sources;
  std::span<const double> weights;
  std::span<double> sums;
};

// Output o of a row x is Σₖ weights[k] · K(x, points[k]), for k from starts[o] to starts[o + 1] - 1.
// The points of an output ascend.
struct Expansion {
  std::vector<Index> starts{0};
  std::vector<Index> points;
  std::vector<double> weights;

  [[nodiscard]] Index outputs() const { return std::ssize(starts) - 1; }
};

// The variables of one problem that may move: lower ≤ β ≤ upper, with Σβ fixed, and gradient = Kβ + a constant.
struct Variables {
  std::span<const Index> points;
  std::span<const double> lower;
  std::span<const double> upper;
  std::span<double> beta;
  std::span<double> gradient;
  // A problem whose violation is no larger takes no step.
  double goal = 0;

  [[nodiscard]] Index size() const { return std::ssize(points); }
  Variable operator[](Index i) const { return {beta[i], gradient[i], lower[i], upper[i]}; }
};

// Problems that advance together, a round at a time. It borrows its Variables and its Points.
class DualBatch {
 public:
  virtual ~DualBatch() = default;

  // Measures the violation of each `live` problem, and chooses its working set by the rule in common/smo.hpp.
  virtual void select(std::span<const Index> live) = 0;
  // Builds each working set's square of K and runs SMO on it. A report for each live problem, in their order.
  virtual std::span<const RoundReport> solve_blocks() = 0;
  // gradient += K · step, over the steps that are not zero.
  virtual void update_gradient() = 0;
  // Leaves β and the gradient in the Variables.
  virtual void store() = 0;

  // The positions that select() last chose for a problem.
  virtual std::vector<Index> working_set(Index problem) = 0;
  // What starting a new batch costs for each variable, counted in kernel values. It decides when shrinking pays.
  [[nodiscard]] virtual double restart_cost() const = 0;
};

// Rows kept on the device, ready for one kernel at one precision.
class Points {
 public:
  virtual ~Points() = default;

  virtual void add_sums(std::span<const KernelSum> jobs, const Watch& watch) = 0;
  // The expansion's outputs for each row of x, row after row.
  virtual void expand(MatrixView x, const Expansion& expansion, std::span<double> outputs, const Watch& watch) = 0;

  // The working-set size that suits this device and these points, for problems of up to `variables`.
  [[nodiscard]] virtual Index working_set_size(Index variables) const = 0;
  // The work space that a batch would like: so many problems, with so many variables in all and in the largest.
  [[nodiscard]] virtual Index batch_bytes(Index problems, Index variables, Index largest) const = 0;
  // Needs: 4 ≤ working_set ≤ max_working_set.
  virtual std::unique_ptr<DualBatch> start(std::span<const Variables> problems, Index working_set,
                                           const Watch& watch) = 0;
};

// ---- A device ----

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // The bytes allowed for caches and work space.
  [[nodiscard]] virtual Index memory() const = 0;

  // [Φ y]ᵀ[Φ y], of order terms + 1, by columns. Only the lower triangle is defined.
  virtual std::vector<double> gram(const Design& design, const Watch& watch) = 0;
  // [Φ r]ᵀr, where r = y − Φw.
  virtual std::vector<double> residual_products(const Design& design, std::span<const double> w,
                                                const Watch& watch) = 0;
  // Φw. The design has no targets.
  virtual void evaluate(const Design& design, std::span<const double> w, std::span<double> values,
                        const Watch& watch) = 0;
  // Reads the lower triangle of a matrix stored by columns.
  virtual std::unique_ptr<Factor> cholesky(std::vector<double> matrix, Index order, const Watch& watch) = 0;

  // Point p is row rows[p] of x. The plan must outlive the result.
  virtual std::unique_ptr<Points> points(const KernelPlan& plan, MatrixView x, std::span<const Index> rows,
                                         Precision precision, const Watch& watch) = 0;
};

// Resources::memory by default. It is a power of two so that it seldom moves, since results can depend on it.
inline Index default_memory(Index free_bytes) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(free_bytes / 2)));
}

// ---- The CPU, which is always there ----

// Needs: resources with no default left in them.
std::unique_ptr<Backend> open_cpu(Resources resources);
// The instruction set that the CPU kernels use on this machine.
std::string cpu_instructions();

// Points laid out for one row at a time. Any number of threads may share them.
class RowKernel {
 public:
  virtual ~RowKernel() = default;
  [[nodiscard]] virtual Index scratch_bytes() const = 0;
  // Points::expand for one row, on the calling thread, with no allocation.
  virtual void expand(VectorView row, const Expansion& expansion, std::span<std::byte> scratch,
                      std::span<double> outputs) const = 0;
};

// Every row of x is a point. The plan must outlive the result.
std::unique_ptr<RowKernel> row_kernel(const KernelPlan& plan, MatrixView x, Precision precision);

// ---- A module, opened at run time ----

// Raise it with every change to this file or to the types in it.
inline constexpr int interface_version = 1;

// What a module exports, as the C symbol `gramian_module`.
struct Module {
  int version;
  // Throws an Error that says why, where there is no device.
  std::vector<DeviceInfo> (*devices)();
  // A memory of 0 takes a share of what the device has free.
  std::unique_ptr<Backend> (*open)(int ordinal, Resources resources);
};

}  // namespace gramian::backend
