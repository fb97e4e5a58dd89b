// The line search of the methods that keep the lasso's corner.
#pragma once

#include "engines/iterative/convergence.hpp"

namespace gramian::detail {

// Takes the step from the point that was last checked, or else halves it until the objective falls, and differentiates
// there. If no length will do, it goes back to the start and returns false.
bool take_safe_step(ConvergenceCheck& check, std::span<const double> step);

}  // namespace gramian::detail
