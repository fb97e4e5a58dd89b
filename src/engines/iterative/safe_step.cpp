#include "engines/iterative/safe_step.hpp"

#include <algorithm>
#include <cmath>

namespace gramian::detail {

// Near the end the fall is lost in rounding, and the whole step is right. A quadratic loss needs the search too, since
// coordinate descent works in float32.
bool take_safe_step(ConvergenceCheck& check, std::span<const double> step) {
  RowState& rows = check.rows;
  const std::span w = check.newton.w;
  const std::vector start(w.begin(), w.end());
  const auto penalty = [&](Index e) { return rows.problem.penalty.at(w[e]); };
  for (int halvings = 0; halvings <= 20; ++halvings) {
    const double length = std::ldexp(1.0, -halvings);
    rows.loops.each(0, rows.size, [&](Index e) { w[e] = start[e] + (length * step[e]); });
    const double reached = check.newton.differentiate().loss + rows.loops.sum(rows.intercepts, rows.size, penalty);
    if (reached <= check.latest().objective * (1 + 1e-12)) return true;
  }
  std::ranges::copy(start, w.begin());
  return false;
}

}  // namespace gramian::detail
