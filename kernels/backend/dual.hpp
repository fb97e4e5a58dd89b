// What the dual engine asks of a device: sums of kernel values, and rounds of SMO.
#pragma once

#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "backend/watch.hpp"
#include "common/plans.hpp"
#include "common/rows.hpp"
#include "common/smo.hpp"

namespace gramian::backend {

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

}  // namespace gramian::backend
