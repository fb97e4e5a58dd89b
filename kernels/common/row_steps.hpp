// What the iterative engine does with each row, between the product Φv and the product Φᵀu of one pass.
#pragma once

#include "common/losses.hpp"

namespace gramian::backend {

// What the engine keeps for each row, in the device's memory.
struct RowArrays {
  // One number for each row. Only the plain hinge has multipliers.
  double* y = nullptr;
  double* costs = nullptr;
  double* curvatures = nullptr;
  double* multipliers = nullptr;
  // One number for each output of each row, row after row. `step` is the change in the scores along a Newton step, and
  // `direction` that along the latest of the conjugate directions that it is made of.
  double* scores = nullptr;
  double* duals = nullptr;
  double* step = nullptr;
  double* direction = nullptr;
};

// A row's `values` come in as its part of Φv, and go out as its part of u. Some steps use the task's number t.
enum class RowStep {
  // The values become the scores, and then it differentiates.
  score,
  // Sets the duals and the curvatures from the scores, and gives out the duals.
  differentiate,
  // These three give out the costs, the duals, and the diagonal of the loss's Hessian.
  give_costs,
  give_duals,
  give_diagonal,
  // Multiplies the values by the loss's Hessian. They are kept as the direction, if there is room for one.
  apply_hessian,
  // The values become the scores, or the step.
  keep_scores,
  keep_step,
  // step += t · direction
  extend_step,
  // Sums the loss's first two derivatives along the step, at scores + t · step.
  try_step,
  // scores += t · step
  take_step,
  // Under a log-loss, moves the scores so that the probabilities change by what their derivative along the step says.
  take_linear_step,
  // Sums the loss and the duality gap at t times the duals.
  check_scores,
  // multipliers = duals
  keep_duals
};

struct RowSums {
  double loss = 0;
  double gap = 0;
  // The derivatives along the step.
  double slope = 0;
  double curvature = 0;
  // Σ|β|
  double size = 0;
  // The rows that have curvature or, on taking a step, the scores that it changes by over a half.
  double count = 0;
  // The largest of RowLoss::violation.
  double violation = 0;

  GRAMIAN_SHARED void merge(const RowSums& other) {
    loss += other.loss;
    gap += other.gap;
    slope += other.slope;
    curvature += other.curvature;
    size += other.size;
    count += other.count;
    violation = larger(violation, other.violation);
  }
};

// One row under the softmax. Its duals are cost · (1 for its own class − the probabilities).
struct SoftmaxRow {
  Example row;
  Index classes;
  double* duals;

  [[nodiscard]] GRAMIAN_SHARED Index own() const { return static_cast<Index>(row.y); }
  // cost · probability
  [[nodiscard]] GRAMIAN_SHARED double mass(Index k) const { return (k == own() ? row.cost : 0) - duals[k]; }

  // Turns scores into probabilities, and returns the loss.
  GRAMIAN_SHARED double normalise(double* values) const {
    Index best = 0;
    for (Index k = 1; k < classes; ++k) best = values[k] > values[best] ? k : best;
    const double top = values[best];
    const double lead = top - values[own()];
    double others = 0;
    for (Index k = 0; k < classes; ++k) {
      values[k] = ::exp(values[k] - top);
      others += k == best ? 0 : values[k];
    }
    const double unit = 1 / (1 + others);
    for (Index k = 0; k < classes; ++k) values[k] *= unit;
    return row.cost * (lead + ::log1p(others));
  }

  // Returns the mean of the Hessian's diagonal.
  GRAMIAN_SHARED double differentiate(double* values, RowSums& sums) const {
    sums.loss += normalise(values);
    double trace = 0;
    for (Index k = 0; k < classes; ++k) {
      trace += values[k] * (1 - values[k]);
      values[k] = duals[k] = row.cost * ((k == own() ? 1 : 0) - values[k]);
    }
    sums.size += 2 * duals[own()];
    return row.cost * trace / static_cast<double>(classes);
  }

  GRAMIAN_SHARED void apply_hessian(double* values) const {
    const double own_value = values[own()];
    double mean = 0;
    for (Index k = 0; k < classes; ++k) mean -= duals[k] * values[k];
    mean = own_value + (mean / row.cost);
    for (Index k = 0; k < classes; ++k) values[k] = duals[k] * (mean - values[k]);
    values[own()] += row.cost * (own_value - mean);
  }

  GRAMIAN_SHARED void try_step(double* values, const double* step, RowSums& sums) const {
    normalise(values);
    double first = 0;
    double second = 0;
    for (Index k = 0; k < classes; ++k) {
      const double change = step[k] - step[own()];
      first += values[k] * change;
      second += values[k] * change * change;
    }
    sums.slope += row.cost * first;
    sums.curvature += row.cost * (second - (first * first));
  }

  GRAMIAN_SHARED void check(double* values, double scale, RowSums& sums) const {
    double gap = 0;
    for (Index k = 0; k < classes; ++k) {
      const double dual = scale * duals[k];
      gap +=
          (row.cost * times_its_log((k == own() ? 1 : 0) - (dual / row.cost))) + (dual * (values[k] - values[own()]));
    }
    const double loss = normalise(values);
    sums.loss += loss;
    sums.size += 2 * duals[own()];
    sums.gap += gap + loss;
  }
};

struct RowTask {
  RowLoss loss;
  Index outputs = 1;
  // As RowLoss::slope takes it.
  double width = 1;
  RowArrays arrays = {};
  RowStep step = RowStep::keep_step;
  double t = 0;

  GRAMIAN_SHARED void apply(Index i, double* values, RowSums& sums) const {
    const Index first = i * outputs;
    switch (step) {
      case RowStep::score: copy(values, arrays.scores + first); break;
      case RowStep::differentiate:
      case RowStep::check_scores: copy(arrays.scores + first, values); break;
      case RowStep::give_costs:
        for (Index k = 0; k < outputs; ++k) values[k] = arrays.costs[i];
        return;
      case RowStep::give_duals: return copy(arrays.duals + first, values);
      case RowStep::apply_hessian:
        if (arrays.direction != nullptr) copy(values, arrays.direction + first);
        break;
      case RowStep::keep_scores: return copy(values, arrays.scores + first);
      case RowStep::keep_step: return copy(values, arrays.step + first);
      case RowStep::extend_step: return add(arrays.direction + first, arrays.step + first);
      case RowStep::try_step:
        copy(arrays.scores + first, values);
        add(arrays.step + first, values);
        break;
      case RowStep::take_step:
        for (Index k = 0; k < outputs; ++k) {
          // Under the softmax, only the differences between the scores matter.
          const double change = arrays.step[first + k] - (outputs > 1 ? arrays.step[first] : 0);
          sums.count += ::fabs(t * change) > 0.5 ? 1 : 0;
        }
        return add(arrays.step + first, arrays.scores + first);
      case RowStep::take_linear_step: return step_linearly(arrays.step + first, arrays.scores + first, values);
      case RowStep::keep_duals: return copy(arrays.duals + first, arrays.multipliers + first);
      case RowStep::give_diagonal: break;
    }
    loss.kind == LossKind::softmax ? apply_softmax(i, values, sums) : apply_loss(i, *values, sums);
  }

 private:
  GRAMIAN_SHARED void copy(const double* from, double* to) const {
    if (outputs == 1) return static_cast<void>(*to = *from);  // the loop would become a call to memcpy
    for (Index k = 0; k < outputs; ++k) to[k] = from[k];
  }
  GRAMIAN_SHARED void add(const double* from, double* to) const {
    for (Index k = 0; k < outputs; ++k) to[k] += t * from[k];
  }

  // A probability p becomes p · (1 + its score's step − the mean step), unless that would take it down to 0.
  GRAMIAN_SHARED void step_linearly(const double* change, double* scores, double* values) const {
    const auto log_of_factor = [](double excess) { return ::log(larger(1 + excess, 1e-3)); };
    if (outputs == 1) {
      const double mean = *change / (1 + ::exp(-*scores));
      *scores += log_of_factor(*change - mean) - log_of_factor(-mean);
      return;
    }
    copy(scores, values);
    SoftmaxRow{{}, outputs, nullptr}.normalise(values);
    double mean = 0;
    for (Index k = 0; k < outputs; ++k) mean += values[k] * change[k];
    for (Index k = 0; k < outputs; ++k) scores[k] += log_of_factor(change[k] - mean);
  }

  GRAMIAN_SHARED void apply_loss(Index i, double& value, RowSums& sums) const {
    if (step == RowStep::apply_hessian || step == RowStep::give_diagonal) {
      value = arrays.curvatures[i] * (step == RowStep::apply_hessian ? value : 1);
      return;
    }
    const Example row{arrays.y[i], arrays.costs[i]};
    if (step != RowStep::try_step) sums.loss += loss.at(row, value);
    if (step == RowStep::check_scores) {
      sums.gap += loss.gap(row, value, t * arrays.duals[i]);
      sums.size += ::fabs(arrays.duals[i]);
      sums.violation = larger(sums.violation, loss.violation(row, value, arrays.duals[i]));
      return;
    }
    const Slope slope = loss.slope(row, value, loss.kind == LossKind::hinge ? arrays.multipliers[i] : 0, width);
    if (step == RowStep::try_step) {
      sums.slope -= slope.dual * arrays.step[i];
      sums.curvature += slope.curvature * arrays.step[i] * arrays.step[i];
      return;
    }
    if (loss.kind == LossKind::hinge) {
      sums.gap += loss.gap(row, value, slope.dual);
      sums.violation = larger(sums.violation, loss.violation(row, value, slope.dual));
    }
    sums.size += ::fabs(slope.dual);
    sums.count += slope.curvature > 0 ? 1 : 0;
    arrays.curvatures[i] = slope.curvature;
    value = arrays.duals[i] = slope.dual;
  }

  GRAMIAN_SHARED void apply_softmax(Index i, double* values, RowSums& sums) const {
    const SoftmaxRow row{{arrays.y[i], arrays.costs[i]}, outputs, arrays.duals + (i * outputs)};
    switch (step) {
      case RowStep::give_diagonal:
        for (Index k = 0; k < outputs; ++k) values[k] = row.mass(k) * (1 - (row.mass(k) / row.row.cost));
        return;
      case RowStep::apply_hessian: return row.apply_hessian(values);
      case RowStep::try_step: return row.try_step(values, arrays.step + (i * outputs), sums);
      case RowStep::check_scores: return row.check(values, t, sums);
      default: arrays.curvatures[i] = row.differentiate(values, sums); sums.count += 1;
    }
  }
};

// The factor with which a row goes into its bucket of a sketch: the root of its curvature, with a sign that is a hash
// of its number (the last steps of SplitMix64).
GRAMIAN_SHARED double sketch_factor(Index row, double curvature) {
  auto bits = static_cast<std::uint64_t>(row + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return (bits >> 63U) != 0 ? ::sqrt(curvature) : -::sqrt(curvature);
}

}  // namespace gramian::backend
