// Least squares with coefficients of 0 or above, and no penalty. Nothing then tames terms that nearly depend on each
// other, and the iterative methods can stall. The active-set method does not.
#pragma once

#include "engines/iterative/problem.hpp"
#include "engines/iterative/terms.hpp"

namespace gramian::detail {

// As solve_iteratively, which still decides whether the answer has converged. The active-set method goes first where
// it is quick, and otherwise takes over from a stall, if the memory allows.
IterativeSolution solve_non_negative(const Terms& terms, const IterativeProblem& problem, const IterativeRule& rule,
                                     std::span<const std::vector<double>> start);

}  // namespace gramian::detail
