// w = ZZᵀΦᵀWy, and then the same step again on true residuals, in double-double.
#pragma once

#include <vector>

#include "engines/gram/ladder.hpp"

namespace gramian::detail {

struct TargetSolution {
  std::vector<DoubleDouble> weights;
  // Without the penalty.
  double rss = 0;
  bool converged = false;
};

inline constexpr std::string_view unsettled_warning =
    "refinement did not settle, as the terms are too nearly dependent; use `ridge`, or fewer terms";

// One for each target, in the design's units.
std::vector<TargetSolution> solve_and_refine(const LinearProblem& problem, const Factorisation& factors);

}  // namespace gramian::detail
