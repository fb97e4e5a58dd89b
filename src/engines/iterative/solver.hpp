// The entry to the iterative engine.
#pragma once

#include "engines/iterative/problem.hpp"
#include "engines/iterative/terms.hpp"

namespace gramian::detail {

// Needs: not both the plain hinge and a lasso. `start` is empty, or is laid out like IterativeSolution::planes.
IterativeSolution solve_iteratively(const Terms& terms, const IterativeProblem& problem, const IterativeRule& rule,
                                    std::span<const std::vector<double>> start = {});

}  // namespace gramian::detail
