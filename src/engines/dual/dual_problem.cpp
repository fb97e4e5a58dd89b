#include "engines/dual/dual_problem.hpp"

#include <algorithm>
#include <numeric>

namespace gramian::detail {

backend::Sides DualState::sides() const {
  backend::Sides found{problem.has_two_sums()};
  for (Index i = 0; i < size(); ++i) found.add((*this)[i]);
  return found;
}

std::array<double, 2> DualState::beta_sums() const {
  std::array<double, 2> found{};
  for (Index i = 0; i < size(); ++i) found[problem.side(i)] += beta[i];
  return found;
}

RowCoefficients DualState::coefficients() const {
  RowCoefficients net;
  for (Index i = 0; i < size();) {
    const Index row = problem.rows[i];
    double sum = 0;
    for (; i < size() && problem.rows[i] == row; ++i) sum += beta[i];
    if (sum == 0) continue;
    net.rows.push_back(row);
    net.values.push_back(sum);
  }
  return net;
}

double DualState::objective() const {
  return (quadratic_term() / 2) + std::inner_product(beta.begin(), beta.end(), problem.linear.begin(), 0.0);
}

double DualState::quadratic_term() const {
  const std::vector<double>& w = interior.plane;
  if (!w.empty()) return std::inner_product(w.begin(), w.end(), w.begin(), 0.0);
  double sum = 0;
  for (Index i = 0; i < size(); ++i) sum += beta[i] * (gradient[i] - problem.linear[i]);
  return sum;
}

// Between hulls a distance d apart, `tol` refers to the hard margin's own dual, whose β and gradient are 2 / d² times
// those here. It is capped, because only a violation below 1 in that dual puts every row on its own side of the plane.
double DualState::allowed_violation() const {
  return problem.constraint == Constraint::hulls ? std::min(tol, 0.5) * std::max(quadratic_term(), 0.0) / 2 : tol;
}

// Between hulls the mean is weighted by β, which puts the plane exactly midway between the two closest points.
std::array<double, 2> DualState::rho() const {
  std::array<double, 2> totals{};
  std::array<double, 2> weights{};
  for (Index i = 0; i < size(); ++i) {
    if (!(*this)[i].is_free()) continue;
    const double weight = problem.constraint == Constraint::hulls ? std::abs(beta[i]) : 1;
    totals[problem.side(i)] += weight * gradient[i];
    weights[problem.side(i)] += weight;
  }
  const backend::Sides found = sides();
  const auto of_side = [&](int side, const backend::Extremes& ends) {
    if (weights[side] > 0) return totals[side] / weights[side];
    return std::isinf(ends.rising)    ? ends.falling
           : std::isinf(ends.falling) ? ends.rising
                                      : (ends.rising + ends.falling) / 2;
  };
  return {of_side(0, found.below), problem.has_two_sums() ? of_side(1, found.above) : of_side(0, found.below)};
}

// The gap is Σ |gradient − ρ| · (the distance from β to the bound that lowers the objective). The hard margin has no
// upper bounds, so its primal point is w, scaled until the least y · f(x) is 1.
double DualState::duality_gap(double error) const {
  if (problem.constraint == Constraint::hulls) {
    const backend::Sides found = sides();
    const double square = quadratic_term();
    const double width = found.above.rising - found.below.falling - (2 * error);
    return width > 0 ? std::max((std::pow(square / width, 2) - 1) * square / 2, 0.0) : HUGE_VAL;
  }
  const std::array level = rho();
  double gap = 0;
  for (Index i = 0; i < size(); ++i) {
    const double slope = gradient[i] - level[problem.side(i)];
    gap += std::max((slope + error) * (beta[i] - problem.lower[i]), (slope - error) * (beta[i] - problem.upper[i]));
  }
  return gap;
}

DualSolution DualSolution::of(const DualState& state) {
  DualSolution solution{.coefficients = state.coefficients(),
                        .rho = state.rho(),
                        .objective = state.objective(),
                        .quadratic_term = state.quadratic_term(),
                        .duality_gap = state.duality_gap(),
                        .outcome = state.outcome,
                        .plane = state.interior.plane,
                        .plane_offset = state.interior.plane_offset,
                        .held_out_k_beta = state.held_out_k_beta,
                        .tol = state.tol,
                        .scale = state.scale};
  RowSummary& at_rows = solution.at_rows;
  for (Index i = 0; i < state.size(); ++i) {
    if (state.beta[i] == state.problem.bound(i)) ++solution.bounded;
    const double sum = state.gradient[i] - state.problem.linear[i];
    if (state.problem.wants_training_k_beta) solution.training_k_beta.push_back(sum);
    at_rows.least_sum = std::min(at_rows.least_sum, sum);
    at_rows.greatest_sum = std::max(at_rows.greatest_sum, sum);
    if (state[i].can_rise()) at_rows.least_rising_sum = std::min(at_rows.least_rising_sum, sum);
    constexpr double negligible_share = 0.01;
    if (std::abs(sum - state.beta[i]) < negligible_share * std::abs(state.beta[i])) ++at_rows.isolated;
  }
  return solution;
}

}  // namespace gramian::detail
