// The check behind `converged`. The gradient that a descent keeps has gathered rounding errors, so the entries that
// matter are recomputed from β alone, in float64.
#pragma once

#include <functional>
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

// ---- The steps of that check, for a solver that has its own way to compute Kβ ----

// Recomputes the gradient of problem k at positions[k], and returns the largest change in each problem.
using Recompute = std::function<std::vector<double>(std::span<const std::vector<Index>> positions)>;

// Given an estimate of the error in each problem's gradient, it recomputes the entries that matter, and gives each
// outcome its violation. It returns the largest error that it found in each problem.
std::vector<double> recheck_suspects(std::span<DualState* const> states, std::span<const double> estimates,
                                     const Recompute& recompute);

// Sets the gradient at these positions from Kβ there, and returns the largest change.
double replace_gradients(DualState& state, std::span<const Index> positions, std::span<const double> sums);

}  // namespace gramian::detail
