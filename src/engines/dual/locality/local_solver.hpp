// Solving a problem whose kernel is narrow beside the spread of its rows, so that most of K is negligible.
// docs/architecture.md, "Locality", describes the method.
#pragma once

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/solver_control.hpp"
#include "engines/dual/training_kernel.hpp"

namespace gramian::detail {

// Returns true once the state has its outcome and its held-out sums. It returns false if a sample shows that locality
// would not pay, or if it gives up. β is then feasible, and the plain rounds can go on from it.
bool solve_locally(const SolverControl& control, const TrainingKernel& kernel, DualState& state);

}  // namespace gramian::detail
