#include "engines/iterative/direct/exact_steps.hpp"

#include <algorithm>

#include "engines/iterative/direct/active_set.hpp"
#include "engines/iterative/safe_step.hpp"

namespace gramian::detail {
namespace {

// Most fits end within this many passes.
constexpr double least_passes_before = 200;
// Steps that have neither halved the gap nor lowered the objective by this share are lost in rounding.
constexpr double least_fall = 1e-9;
constexpr int most_idle_exact_steps = 2;
// As a share of the row's cost. It keeps the target of a row with no curvature finite.
constexpr double least_curvature = 1e-14;

// The loss's quadratic model is a weighted sum of squares, whose targets are where each row's own Newton step ends.
std::vector<double> find_exact_step(RowState& rows, std::span<const double> w) {
  std::vector weights = rows.fetch(&backend::RowArrays::curvatures);
  std::vector y = rows.fetch(&backend::RowArrays::scores);
  const std::vector duals = rows.fetch(&backend::RowArrays::duals);
  for (std::size_t i = 0; i < y.size(); ++i) {
    weights[i] = std::max(weights[i], least_curvature * rows.problem.costs[i]);
    y[i] += duals[i] / weights[i];
  }
  std::vector step = solve_by_active_set(rows.terms, {y, weights}, rows.problem.penalty, rows.rule, w);
  rows.count_pass();
  std::ranges::transform(step, w, step.begin(), std::minus{});
  return step;
}

}  // namespace

// The factors are rough: a step of the active set reads its matrix some three times, a column enters about three times,
// and a pass over few rows still takes some microseconds.
std::optional<Index> passes_before_exact_steps(const RowState& rows) {
  const IterativeProblem& problem = rows.problem;
  if (!problem.penalty.has_corner() || !problem.penalty.gives_gap() || problem.outputs > 1 ||
      problem.loss.kind == backend::LossKind::hinge)
    return std::nullopt;
  const ActiveSetCost cost = active_set_cost(rows.terms, problem.penalty);
  if (!cost.is_affordable()) return std::nullopt;
  const double pass = (5 * static_cast<double>(rows.terms.entries())) + 5e4;
  return static_cast<Index>(std::max(((cost.factoring / 5) + (9 * cost.stepping)) / pass, least_passes_before));
}

StopReason take_exact_steps(ConvergenceCheck& check) {
  RowState& rows = check.rows;
  Certificate before;
  check.newton.differentiate();
  for (int idle = 0; !check.at_point(true);) {
    if (const std::optional stop = rows.limit()) return *stop;
    const Certificate& now = check.latest();
    idle = now.share < before.share / 2 || now.objective < before.objective * (1 - least_fall) ? 0 : idle + 1;
    before = now;
    if (idle > most_idle_exact_steps || !take_safe_step(check, find_exact_step(rows, check.newton.w)))
      return rows.limit().value_or(StopReason::rounding);
  }
  return StopReason::tolerance;
}

}  // namespace gramian::detail
