#include "engines/dual/stopping_rule.hpp"

#include <algorithm>
#include <cmath>

namespace gramian::detail {
namespace {

// Where p is 0, the gradients are up to Σ|β| times the kernel's variation, and this share of that is the scale. It is a
// judgement, which leaves LIBSVM's rule as it is wherever ν times the rows is over 100 and the features are scaled.
constexpr double share_of_largest_gradient = 0.01;
// Following the scale never asks for more than these shares of the scale, or of p. They keep a tight `tol`, and targets
// that are equal but for rounding, within the reach of float64.
constexpr double least_share_of_scale = 1e-8;
constexpr double least_share_of_p = 1e-13;

bool is_homogeneous(const DualProblem& problem) {
  return std::ranges::all_of(problem.linear, [](double p) { return p == 0; });
}

double absolute_sum(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::abs(value);
  return sum;
}

}  // namespace

double StoppingRule::tol_for(const DualProblem& problem, double scale) const {
  if (!follows_scale || scale >= 1) return tol;
  const auto [least, greatest] = std::ranges::minmax(problem.linear);
  const double rounding = least_share_of_p * std::max(-least, greatest);
  return std::min(tol, std::max(std::max(tol, least_share_of_scale) * scale, rounding));
}

// The scale of a regression is the spread of its targets. That is taken between the first and the last decile, so that
// a few wild targets do not set it. Between hulls the violation is relative already.
double problem_scale(const DualProblem& problem, double kernel_variation) {
  if (problem.constraint == Constraint::hulls) return 1;
  std::vector p = problem.linear;
  const auto low = p.begin() + (std::ssize(p) / 10);
  const auto high = p.end() - 1 - (std::ssize(p) / 10);
  std::ranges::nth_element(p, high);
  std::nth_element(p.begin(), low, high);
  for (const double scale : {*high - *low, std::ranges::max(p) - std::ranges::min(p),
                             share_of_largest_gradient * absolute_sum(problem.sums) * kernel_variation}) {
    if (scale > 0) return scale;
  }
  return 1;
}

// The interior point's objective is that of its w, which is within `mismatch` of the w that β gives.
double proven_gap(const DualState& state) {
  const double mismatch = state.interior.mismatch;
  const double gap = state.duality_gap(state.outcome.gradient_error) +
                     (mismatch * (std::sqrt(std::max(state.quadratic_term(), 0.0)) + mismatch));
  const double objective = state.objective();
  const double least_optimum =
      objective > 0 && state.problem.constraint != Constraint::hulls ? objective - gap : std::abs(objective);
  return gap <= 0 ? 0 : least_optimum > 0 ? gap / least_optimum : HUGE_VAL;
}

bool optimum_is_zero(const DualState& state, double tol) {
  return state.problem.constraint != Constraint::hulls && is_homogeneous(state.problem) &&
         state.outcome.violation <= tol && state.objective() <= tol * absolute_sum(state.beta) &&
         state.objective() <= 2 * state.duality_gap(tol);
}

// Each of up to 10⁸ steps can round a sum by 10⁻¹⁶ of a β, and those errors add up like a random walk.
bool sum_holds(double error, double total) { return std::abs(error) <= 1e-10 * total; }

void verify(DualState& state, const StoppingRule& rule) {
  if (!state.outcome.converged()) return;
  const DualProblem& problem = state.problem;
  const std::array sums = state.beta_sums();
  const double total = absolute_sum(state.beta);
  bool sound = sum_holds(sums[0] - problem.sums[0], total) && sum_holds(sums[1] - problem.sums[1], total);
  for (Index i = 0; i < state.size(); ++i) {
    const backend::Variable v = state[i];
    sound = sound && v.lower <= v.beta && v.beta <= v.upper && std::isfinite(v.gradient);
  }
  state.outcome.violation = std::max(state.outcome.violation, state.sides().violation());
  const bool optimal = rule.gap ? proven_gap(state) <= *rule.gap || optimum_is_zero(state, state.tol)
                                : state.outcome.violation <= state.allowed_violation();
  if (!sound || !optimal) state.outcome.stop = StopReason::rounding;
}

}  // namespace gramian::detail
