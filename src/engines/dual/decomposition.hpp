// The decomposition solver: it descends in float32, checks the answer in float64, and goes on in float64 where the
// check shows that float32 was not enough.
#pragma once

#include <span>

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/solver_control.hpp"
#include "engines/dual/training_kernel.hpp"

namespace gramian::detail {

// Returns how many of the first problems, of these sizes, one batch has room for. It is at least one.
Index batch_size(const SolverControl& control, TrainingKernel& kernel, std::span<const Index> sizes);

// Solves one batch of problems, each to its own `tol`, and gives each its outcome and its held-out sums.
void solve_by_decomposition(const SolverControl& control, TrainingKernel& kernel, std::span<DualState* const> states);

}  // namespace gramian::detail
