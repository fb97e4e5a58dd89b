#pragma once

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/solver_control.hpp"
#include "engines/feature_space.hpp"

namespace gramian::detail {

// Solves a problem of many rows and few terms from the few rows that matter. It returns false, having added only to
// the count of steps, if the problem does not suit that or the answer does not hold for all the rows.
bool solve_by_screening(const SolverControl& control, const FeatureSpace& space, DualState& state);

}  // namespace gramian::detail
