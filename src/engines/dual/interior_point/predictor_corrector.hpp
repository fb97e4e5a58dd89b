#pragma once

#include <vector>

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/interior_point/linear_rows.hpp"
#include "engines/dual/solver_control.hpp"

namespace gramian::detail {

// What a problem needs to know of the larger one that it is a part of, whose other variables are held where they are.
struct HeldVariables {
  // It sets the scale of the tolerance.
  const DualProblem& whole;
  // Their Σβφ(x), in the part's own terms, or nothing if there are none; and their pᵀβ.
  std::vector<double> w = {};
  double linear_term = 0;
};

// Solves a problem whose rows `phi` has. Each rank works on the variables of its own rows, and all end with the whole
// answer. Its plane includes the held variables.
void solve_by_predictor_corrector(const SolverControl& control, const LinearRows& phi, DualState& state,
                                  const HeldVariables& held);

}  // namespace gramian::detail
