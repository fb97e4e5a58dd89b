#include "engines/dual/kkt_check.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/sum_list.hpp"

namespace gramian::detail {
namespace {

using backend::Precision;

// A gradient is suspect, and is recomputed, if it lies within a band of an end of the maximal violating pair. The band
// is at least this multiple of the largest error found so far, in case others are larger still.
constexpr double observed_error_margin = 2;
// A pass takes in this multiple of the band, since recomputing moves the worst violators too. That saves a pass as a
// rule. Both factors are judgements.
constexpr double band_surplus = 1.25;

// A Recompute that skips nothing. After a descent in float32, only the rows involved are converted to float64.
std::vector<double> recompute_in_full(const SolverControl& control, TrainingKernel& kernel, Precision precision,
                                      std::span<DualState* const> states,
                                      std::span<const std::vector<Index>> positions) {
  const bool has_points = precision == Precision::float64;
  std::vector<Index> rows;
  std::vector<Index> point_of(kernel.norms.size(), -1);
  const auto point = [&](Index row) {
    if (has_points) return row;
    if (point_of[row] < 0) {
      point_of[row] = std::ssize(rows);
      rows.push_back(row);
    }
    return point_of[row];
  };
  backend::SumList sums;
  for (Index k = 0; k < std::ssize(states); ++k) {
    const DualState& state = *states[k];
    backend::SumList::Sum& sum = sums.add();
    for (const Index i : positions[k]) sum.targets.push_back(point(state.problem.rows[i]));
    for (Index i = 0; i < state.size() && !positions[k].empty(); ++i) {
      if (state.beta[i] == 0) continue;
      sum.sources.push_back(point(state.problem.rows[i]));
      sum.weights.push_back(state.beta[i]);
    }
  }
  const backend::Watch watch = control.cancellable();
  if (has_points) {
    sums.run(kernel.all_points(precision, watch), watch);
  } else {
    sums.run(*kernel.rows.points(kernel.plan, rows, Precision::float64, watch, kernel.rows.free_memory() / 2), watch);
  }

  std::vector<double> changes(states.size());
  for (Index k = 0; k < std::ssize(states); ++k) changes[k] = replace_gradients(*states[k], positions[k], sums[k].sums);
  return changes;
}

// Returns the positions, not yet checked, that an error of `band` could make a worst violator.
std::vector<Index> find_suspects(const DualState& state, double band, const std::vector<bool>& checked) {
  const backend::Sides sides = state.sides();
  std::vector<Index> suspects;
  for (Index i = 0; i < state.size(); ++i) {
    const backend::Variable v = state[i];
    const backend::Extremes ends = sides.of(v);
    const bool near =
        (v.can_rise() && v.gradient <= ends.rising + band) || (v.can_fall() && v.gradient >= ends.falling - band);
    if (near && !checked[i]) suspects.push_back(i);
  }
  return suspects;
}

}  // namespace

std::vector<GradientError> check_violations(const SolverControl& control, TrainingKernel& kernel, Precision precision,
                                            std::span<DualState* const> states) {
  const Index count = std::ssize(states);
  std::vector<GradientError> errors(count);
  std::vector<double> estimates(count);
  for (Index k = 0; k < count; ++k) {
    const DualState& state = *states[k];
    double largest_norm = 0;
    for (const Index row : state.problem.rows) largest_norm = std::max(largest_norm, kernel.norms[row]);
    const double error = kernel.rounding.sum_error(state.problem.rows, state.beta, kernel.norms, largest_norm);
    estimates[k] = Rounding::roundoff(precision) * error;
    errors[k].of_check = Rounding::roundoff(Precision::float64) * error;
  }
  const std::vector observed = recheck_suspects(states, estimates, [&](std::span<const std::vector<Index>> positions) {
    return recompute_in_full(control, kernel, precision, states, positions);
  });
  for (Index k = 0; k < count; ++k) errors[k].observed = observed[k];
  return errors;
}

// The estimate is not trusted blindly: if the errors found come near it, the band widens, and another pass follows.
std::vector<double> recheck_suspects(std::span<DualState* const> states, std::span<const double> estimates,
                                     const Recompute& recompute) {
  const Index count = std::ssize(states);
  std::vector<double> observed(count);
  std::vector<std::vector<bool>> checked(count);
  for (Index k = 0; k < count; ++k) checked[k].resize(states[k]->size());
  while (true) {
    std::vector<std::vector<Index>> suspects(count);
    for (Index k = 0; k < count; ++k) {
      // What an earlier check found still holds for the gradients that it did not recompute.
      double& band = states[k]->outcome.gradient_error;
      band = std::max({band, estimates[k], observed_error_margin * observed[k]});
      if (find_suspects(*states[k], band, checked[k]).empty()) continue;
      suspects[k] = find_suspects(*states[k], band_surplus * band, checked[k]);
      for (const Index i : suspects[k]) checked[k][i] = true;
    }
    if (std::ranges::all_of(suspects, &std::vector<Index>::empty)) break;
    const std::vector<double> changes = recompute(suspects);
    for (Index k = 0; k < count; ++k) observed[k] = std::max(observed[k], changes[k]);
  }
  for (DualState* state : states) state->outcome.violation = state->sides().violation();
  return observed;
}

double replace_gradients(DualState& state, std::span<const Index> positions, std::span<const double> sums) {
  double change = 0;
  for (auto sum = sums.begin(); const Index i : positions) {
    const double exact = *sum++ + state.problem.linear[i];
    change = std::max(change, std::abs(exact - std::exchange(state.gradient[i], exact)));
  }
  return change;
}

}  // namespace gramian::detail
