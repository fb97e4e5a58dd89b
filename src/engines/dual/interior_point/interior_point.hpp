#pragma once

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/solver_control.hpp"
#include "engines/feature_space.hpp"

namespace gramian::detail {

// Solves a problem whose K is ΦΦᵀ, where Φ is the rows through their basis, if they have one. It needs no start.
// Each rank works on the variables of its own rows, and all end with the whole answer.
void solve_by_interior_point(const SolverControl& control, const FeatureSpace& space, DualState& state);

}  // namespace gramian::detail
