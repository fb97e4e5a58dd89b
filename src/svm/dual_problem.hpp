// The one problem that every formulation becomes:
//
//   minimise ½βᵀKβ + pᵀβ,  subject to  lower ≤ β ≤ upper,  with Σβ held at its start.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend.hpp"
#include "runtime/runtime.hpp"

namespace gramian::detail {

// Why the solver left a problem.
enum class Stop { not_yet, converged, max_seconds, max_iterations, stalled, rounding };

struct DualProblem {
  // ---- Set by the formulation ----
  // The training row of each variable.
  std::vector<Index> rows;
  std::vector<double> linear;
  std::vector<double> lower;
  std::vector<double> upper;

  // ---- Kept by the solver, which starts from β = 0 ----
  std::vector<double> beta = {};
  // Kβ + p
  std::vector<double> gradient = {};
  // Where the next descent should stop.
  double goal = 0;
  // The largest KKT violation, as last checked in float64.
  double violation = HUGE_VAL;
  Index iterations = 0;
  // The sum of the squares of all the steps. Each step leaves its rounding error in the gradient.
  double travel = 0;
  Stop stop = Stop::not_yet;

  [[nodiscard]] Index size() const { return std::ssize(rows); }
  backend::Variable operator[](Index i) const { return {beta[i], gradient[i], lower[i], upper[i]}; }

  [[nodiscard]] backend::Extremes extremes() const;
  [[nodiscard]] double objective() const;
  // βᵀKβ, which is ‖w‖².
  [[nodiscard]] double quadratic_term() const;
  // The multiplier of the equality: the mean of −gradient over the free variables or, if there are none, the middle
  // of the interval that the others allow.
  [[nodiscard]] double intercept() const;
  // primal − dual, at this intercept.
  [[nodiscard]] double duality_gap(double intercept) const;
};

// What the problems of a fit share.
struct DualSetting {
  backend::Backend& device;
  const backend::KernelPlan& plan;
  backend::Matrix x;
  // The squared norm of each row's point.
  std::span<const double> norms;
  double tol;
  std::optional<double> max_seconds;
  const Stopwatch& clock;
  // Its fraction is the solver's to report, so the device's operations get only its stop token.
  backend::Watch watch;

  [[nodiscard]] backend::Watch quiet() const { return {watch.stop}; }
};

}  // namespace gramian::detail
