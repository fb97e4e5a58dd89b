// The check behind `converged`. The gradient that a descent keeps has gathered rounding errors, so the entries that
// matter are recomputed from β alone, in float64.
#pragma once

#include <span>
#include <vector>

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/solver_control.hpp"
#include "engines/dual/training_kernel.hpp"

namespace gramian::detail {

struct GradientError {
  // The largest difference found between a kept gradient and its recomputation.
  double observed = 0;
  // The estimated error of the recomputation itself.
  double of_check = 0;
};

// Recomputes every gradient that the errors of `precision` could make part of the maximal violating pair. Each
// outcome then gets the violation that a recomputation of all the gradients in float64 would give.
std::vector<GradientError> check_violations(const SolverControl& control, TrainingKernel& kernel,
                                            backend::Precision precision, std::span<DualState* const> states);

}  // namespace gramian::detail
