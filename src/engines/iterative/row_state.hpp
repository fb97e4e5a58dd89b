// What the iterative engine keeps for each row, on the device, and its passes over the rows of all the ranks.
#pragma once

#include "engines/iterative/problem.hpp"
#include "engines/iterative/terms.hpp"
#include "engines/iterative/vectors.hpp"

namespace gramian::detail {

using backend::RowStep;
using backend::RowSums;

// The columns of Φ that a pass multiplies by.
enum class Over { terms, constant };

// The lower triangle of a matrix that is close to ΦᵀDΦ, where D holds the rows' curvatures.
struct HessianEstimate {
  backend::Dense lower;
  bool is_sketch = true;
};

class RowState {
 public:
  // It borrows all three. A regression's targets are centred, if there is an intercept to make up for it.
  RowState(const Terms& its_terms, const IterativeProblem& its_problem, const IterativeRule& its_rule);

  const Terms& terms;
  const IterativeProblem& problem;
  const IterativeRule& rule;
  const VectorLoops loops{terms.training.runtime.resources().threads};
  // The coefficients go term after term, so the intercepts come first.
  const Index size = terms.count() * problem.outputs;
  const Index intercepts = terms.has_constant() ? problem.outputs : 0;

  // As backend::RowPass has it.
  RowSums pass(Over columns, RowStep step, std::span<const double> v, std::span<double> products, double t = 1,
               bool squared = false);
  // A step that needs no product.
  RowSums run(RowStep step, double t = 1) { return pass(Over::constant, step, {}, {}, t); }
  // Where its buckets would hold several rows, a device may have something better than a sketch.
  HessianEstimate estimate_hessian(Index bucket_size);
  // Whether a pass keeps its scores as the direction. That saves a pass in each Newton step, which matters where Φ is
  // computed.
  [[nodiscard]] bool keeps_direction() const { return terms.plan() != nullptr; }
  void clear_step();

  // These take one output.
  [[nodiscard]] std::vector<double> fetch(double* backend::RowArrays::* array) const;
  void send(std::span<const double> values, double* backend::RowArrays::* array);
  // A copy of the duals stays on the device until it is asked for. With several outputs there is none.
  void save_duals();
  [[nodiscard]] std::vector<double> saved_duals() const;

  [[nodiscard]] double total_cost() const { return total_cost_; }
  [[nodiscard]] double target_mean() const { return target_mean_; }
  // The size of a score that matters: 1 for classes, and the targets' spread for a regression.
  [[nodiscard]] double score_scale() const { return score_scale_; }
  // The width over which the plain hinge's corner is rounded.
  [[nodiscard]] double& width() { return task_.width; }

  // For work that reads the terms elsewhere.
  void count_pass() { ++passes_; }
  [[nodiscard]] Index passes() const { return passes_; }
  // A limit on the passes of the present method, beside the caller's own.
  std::optional<Index> pause_at;
  [[nodiscard]] std::optional<StopReason> limit() const {
    return pause_at && passes_ >= *pause_at ? StopReason::max_iterations : rule.limit(terms.training, passes_);
  }

 private:
  std::unique_ptr<backend::Storage> storage_;
  backend::RowTask task_;
  double* saved_duals_ = nullptr;
  double total_cost_ = 0;
  double target_mean_ = 0;
  double score_scale_ = 1;
  Index passes_ = 0;
};

}  // namespace gramian::detail
