// The inner loop of the decomposition solver: rounds of SMO on working sets, with shrinking.
#pragma once

#include <span>

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/solver_control.hpp"
#include "engines/dual/training_kernel.hpp"

namespace gramian::detail {

// Runs rounds on a batch of problems until each one meets its goal, or has a violation as small as the rounding errors
// of `precision`, or has a reason to stop. Afterwards no variable is shrunk, and every gradient is up to date.
void descend(const SolverControl& control, TrainingKernel& kernel, backend::Precision precision,
             std::span<DualState* const> states);

}  // namespace gramian::detail
