#include "engines/iterative/direct/non_negative.hpp"

#include <algorithm>

#include "engines/iterative/direct/active_set.hpp"
#include "engines/iterative/solver.hpp"

namespace gramian::detail {

IterativeSolution solve_non_negative(const Terms& terms, const IterativeProblem& problem, const IterativeRule& rule,
                                     std::span<const std::vector<double>> start) {
  const ActiveSetCost cost = active_set_cost(terms, problem.penalty);
  Index passes = 1;
  if (!cost.has_room || cost.slowness() > 1) {
    IterativeSolution found = solve_iteratively(terms, problem, rule, start);
    const bool is_stuck = found.stop == StopReason::stalled || found.stop == StopReason::rounding;
    passes += found.passes;
    if (!is_stuck || !cost.is_affordable() || rule.limit(terms.training, passes)) return found;
  }
  IterativeRule rest = rule;
  if (rest.max_passes) rest.max_passes = std::max<Index>(*rest.max_passes - passes, 1);
  const std::vector w = solve_by_active_set(terms, {problem.y, problem.costs}, problem.penalty, rule, {});
  IterativeSolution found = solve_iteratively(terms, problem, rest, terms.to_planes(w, 1));
  found.passes += passes;
  return found;
}

}  // namespace gramian::detail
