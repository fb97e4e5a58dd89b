// Newton's method for a lasso of one output, with each step solved exactly by the active set. It finishes a small
// problem on which the iterative methods are slow, as they are when the lasso is weak and the terms are alike.
#pragma once

#include "engines/iterative/convergence.hpp"

namespace gramian::detail {

// The passes after which those methods have cost about as much as this one would, if it can solve the problem.
std::optional<Index> passes_before_exact_steps(const RowState& rows);

StopReason take_exact_steps(ConvergenceCheck& check);

}  // namespace gramian::detail
