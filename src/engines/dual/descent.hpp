// The inner loop of the decomposition solver, with shrinking. A round picks a working set, runs SMO on it, and updates
// the gradient. A descent runs rounds until the violation is within its goal, which is a share of the allowed
// violation.
#pragma once

#include <span>

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/solver_control.hpp"
#include "engines/dual/training_kernel.hpp"

namespace gramian::detail {

// The most steps that a problem may take, unless the caller sets a limit.
Index iteration_limit(const DualState& state);

// The limit of the caller's, if any, that a problem has reached by the end of a round.
std::optional<StopReason> limit_reached(const StoppingRule& rule, const DualState& state, Interruption interruption);

// How far a descent has come, from 0 to 1. The violation falls about geometrically, so its logarithm is the measure.
class ViolationProgress {
 public:
  // Takes note of a round, and returns the progress, which never falls.
  double advance(double violation, double goal);
  [[nodiscard]] double value() const { return progress_; }

 private:
  double worst_ = 0;
  double progress_ = 0;
};

// Runs rounds on a batch of problems until each one meets its goal, or has a violation as small as the rounding errors
// of `precision`, or has a reason to stop. Afterwards no variable is shrunk, and every gradient is up to date.
void descend(const SolverControl& control, TrainingKernel& kernel, backend::Precision precision,
             std::span<DualState* const> states);

}  // namespace gramian::detail
