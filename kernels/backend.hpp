// The one interface between the engines in src/ and the devices. Its operations are coarse, so that each back end
// is free to fuse, tile and cache. Arguments and results are in host memory unless they say otherwise, and every
// operation repeats bit for bit.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <gramian/context.hpp>
#include <gramian/error.hpp>
#include <gramian/views.hpp>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <tuple>
#include <vector>

#include "common/column_sums.hpp"
#include "common/plans.hpp"
#include "common/rows.hpp"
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

// ---- The caller's data ----

// Numbers in the back end's own memory.
class Storage {
 public:
  virtual ~Storage() = default;
  [[nodiscard]] virtual Output output() const = 0;
};

class DataOperations {
 public:
  virtual ~DataOperations() = default;

  // `weights` has one column or none. On the CPU the result does not depend on the threads.
  virtual std::vector<ColumnSums> column_sums(const Matrix& x, const Matrix& weights, std::span<const double> centre,
                                              const Watch& watch) = 0;
  // ‖row − centre‖² for each row.
  virtual std::vector<double> squared_distances(const Matrix& x, std::span<const double> centre,
                                                const Watch& watch) = 0;
  // These rows of x, row after row. Needs: x in this back end's memory.
  virtual std::vector<double> gather(const Matrix& x, std::span<const Index> rows) = 0;
  virtual std::unique_ptr<Storage> allocate(Index count) = 0;
};

// ---- The Gram engine ----

struct SoftmaxSums {
  double loss = 0;
  // A column for each class but the first.
  Dense gradient;
  // Over the gradient's entries, in their order. Only the blocks on and below the diagonal are defined, and of those
  // on it, the lower triangles.
  Dense hessian;
};

enum class Reduction { none, sum_of_squares };

// Passes over a design. W is the diagonal of its weights.
class GramOperations {
 public:
  virtual ~GramOperations() = default;

  // √W[Φ Y], row after row.
  virtual void write(const Design& design, Output out, const Watch& watch) = 0;
  // [Φ Y]ᵀW[Φ Y]
  virtual void gram(const Design& design, Output out, const Watch& watch) = 0;
  // ΦᵀY, by columns. The design has no weights.
  virtual Dense project(const Design& design, const Watch& watch) = 0;
  // The square R of √W[Φ Y] = QR, by Householder's reflections.
  virtual Dense triangle(const Design& design, const Watch& watch) = 0;
  // For each target y in turn, with its run of `w`: [Φ r]ᵀWr, where r = y − Φw. Φ's arithmetic is in double-double too.
  virtual std::vector<DoubleDouble> residual_products(const Design& design, std::span<const DoubleDouble> w,
                                                      const Watch& watch) = 0;
  // The targets indicate each class but the first, and Φw holds their scores.
  virtual SoftmaxSums softmax(const Design& design, const Dense& w, const Watch& watch) = 0;
  // Φw row after row, or one number for each row. The design has no targets or weights.
  virtual void evaluate(const Design& design, const Dense& w, Reduction reduction, std::span<double> values,
                        const Watch& watch) = 0;
};

struct SingularVectors {
  // Descending.
  std::vector<double> values;
  // Square.
  Dense left;
};

class Algebra {
 public:
  virtual ~Algebra() = default;

  // The upper R with RᵀR = A, from A's lower triangle, or nothing if A is not positive definite.
  virtual std::optional<Dense> cholesky(Dense a, const Watch& watch) = 0;
  // A zero on the diagonal gives numbers that are not finite.
  virtual Dense invert(const Dense& upper, const Watch& watch) = 0;
  // Needs: no more columns than rows, and at least one.
  virtual SingularVectors svd(Dense a) = 0;
  // b ← (A + diagonal)⁻¹b, if that is positive definite. A is symmetric, and is used up.
  virtual bool solve(Storage& a, std::span<const double> diagonal, std::span<double> b, const Watch& watch) = 0;
};

// ---- The dual engine ----

enum class Precision { float32, float64 };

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

  // Output o is K(x, point o).
  static Expansion identity(Index count) {
    return {first_numbers(count + 1), first_numbers(count), std::vector(count, 1.0)};
  }
  [[nodiscard]] Index outputs() const { return std::ssize(starts) - 1; }

  // One row's outputs, from its kernel value at each point.
  void combine(const double* values, std::span<double> sums) const {
    for (Index o = 0; o < outputs(); ++o) {
      sums[o] = 0;
      for (Index k = starts[o]; k < starts[o + 1]; ++k) sums[o] += weights[k] * values[points[k]];
    }
  }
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
  bool split = false;

  [[nodiscard]] Index size() const { return std::ssize(points); }
  Variable operator[](Index i) const { return {beta[i], gradient[i], lower[i], upper[i]}; }
  [[nodiscard]] Sides sides() const {
    Sides found{split};
    for (Index i = 0; i < size(); ++i) found.add((*this)[i]);
    return found;
  }
};

// About what a variable takes while it is solved, in the engine and in a batch, beside any cache.
inline constexpr Index bytes_for_a_variable = 200;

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

// ---- Problems whose variables lie on several ranks ----

// One rank's run of a problem's variables. Positions count in the whole problem.
struct ProblemShare {
  Variables own;
  Index first = 0;
  Index whole_size = 0;
  // The most that it offers for a working set.
  Index quota = 0;

  [[nodiscard]] bool holds(Index position) const { return position >= first && position < first + own.size(); }
};

struct Offer {
  Index idle = 0;
  std::vector<PlacedValue> gradients;

  static auto fields(auto& self) { return std::tie(self.idle, self.gradients); }
};

// A working set, whose points are guests.
struct Block {
  Index problem = 0;
  std::vector<Index> positions;
  std::vector<Index> guests;
  std::vector<Variable> variables;
  // The change in each β, once it is solved.
  std::vector<double> steps;
};

// DualBatch's round, in the pieces between which the ranks must speak. It borrows its Variables and its Points.
class DualShare {
 public:
  virtual ~DualShare() = default;

  // Those of the own variables of each `live` problem. The calls below go through the same problems, in that order.
  virtual std::vector<Sides> measure(std::span<const Index> live) = 0;
  // Chooses by the rule in common/smo.hpp, against the ends of the whole problems.
  virtual std::vector<Offer> offer(std::span<const Sides> ends) = 0;
  // Runs SMO on some of the blocks, which moves their β. The reports have no violation and no idle count.
  virtual std::vector<RoundReport> solve(std::span<Block* const> blocks) = 0;
  // Takes the steps, and the blocks as the last working sets. Needs: the new β in the Variables too.
  virtual void apply(std::span<const Block> blocks) = 0;

  // As DualBatch's.
  virtual void store() = 0;
  [[nodiscard]] virtual double restart_cost() const = 0;
};

// What the dual engine asks of its points.
class DualPoints {
 public:
  virtual ~DualPoints() = default;

  virtual void add_sums(std::span<const KernelSum> jobs, const Watch& watch) = 0;
  // The working-set size that suits this device and these points, for problems of up to `variables`.
  [[nodiscard]] virtual Index working_set_size(Index variables) const = 0;
  // The further work space that a batch would like: so many problems, with so many variables in all and in the largest.
  [[nodiscard]] virtual Index batch_bytes(Index problems, Index variables, Index largest) const = 0;
  // Needs: 4 ≤ working_set ≤ max_working_set.
  virtual std::unique_ptr<DualBatch> start(std::span<const Variables> problems, Index working_set,
                                           const Watch& watch) = 0;
};

// Rows kept on the device, ready for one kernel at one precision.
class Points : public DualPoints {
 public:
  // The expansion's outputs for each row of x, row after row.
  virtual void expand(const Matrix& x, const Expansion& expansion, std::span<double> outputs, const Watch& watch) = 0;
  // gain · K(x, point) for each row of x and every point, row after row. Needs: points in float64.
  virtual void write(const Matrix& x, double gain, Output out, const Watch& watch) = 0;

  // From now on the sources of sums are these guests, by their rows, and no longer the points themselves.
  // Needs: rows in host memory, which are sparse if the points' are, and a plan with coordinates.
  virtual void receive(const Matrix& guests) = 0;
  virtual std::unique_ptr<DualShare> start_share(std::span<const ProblemShare> problems, Index working_set,
                                                 const Watch& watch) = 0;
};

// ---- A device ----

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // The bytes allowed for caches and work space.
  [[nodiscard]] virtual Index memory() const = 0;

  virtual DataOperations& data() = 0;
  virtual GramOperations& passes() = 0;
  virtual Algebra& algebra() = 0;

  // Point p is row rows[p] of x. The plan and x must outlive the result. `memory` is its share, if not all.
  virtual std::unique_ptr<Points> points(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                         Precision precision, const Watch& watch, Index memory = 0) = 0;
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

// The working set that follows `last`, by the rule in common/smo.hpp.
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

// ---- A module, opened at run time ----

// Raise it with every change to this file or to the types in it.
inline constexpr int interface_version = 2;

// What a module exports, as the C symbol `gramian_module`.
struct Module {
  int version;
  // Throws an Error that says why, where there is no device.
  std::vector<DeviceInfo> (*devices)();
  // A memory of 0 takes a share of what the device has free, for one of so many processes that use it.
  std::unique_ptr<Backend> (*open)(int ordinal, Resources resources, int processes);
};

}  // namespace gramian::backend
