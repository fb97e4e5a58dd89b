// The one problem that every formulation becomes:
//
//   minimise ½βᵀKβ + pᵀβ,  subject to  lower ≤ β ≤ upper,  with Σβ held at its start.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace gramian::detail {

// Why the solver left a problem.
enum class Stop { not_yet, converged, max_seconds, max_iterations, stalled, rounding, hulls_meet };

// By a limit of the caller's, which a later run may raise.
inline bool is_cut_short(Stop stop) { return stop == Stop::max_seconds || stop == Stop::max_iterations; }

enum class Constraint {
  sum,
  // Σβ is held on each side, as common/smo.hpp describes.
  sides,
  // The same, at −1 and 1. Then βᵀKβ is the squared distance between a point of each class's convex hull.
  hulls
};

// Hulls closer than this share of the data's radius are taken to meet.
inline constexpr double least_separation = 1e-6;

struct RowCoefficients {
  std::vector<Index> rows;
  std::vector<double> values;
};

// Variables that shrinking set aside together, and the β of those that stayed awake, at that time.
struct Nap {
  std::vector<Index> asleep;
  std::vector<Index> awake;
  std::vector<double> beta;

  static auto fields(auto& self) { return std::tie(self.asleep, self.awake, self.beta); }
};

struct DualProblem {
  // ---- Set by the formulation ----

  // The training row of each variable. They ascend, and a regression has each twice.
  std::vector<Index> rows;
  std::vector<double> linear;
  std::vector<double> lower;
  std::vector<double> upper;
  // The start, and then the answer.
  std::vector<double> beta;
  Constraint constraint = Constraint::sum;
  // Other rows, for which the solver finds Kβ.
  std::vector<Index> held_out = {};

  // ---- Kept by the solver ----

  // Kβ + p. A start may bring its own, with its `travel`.
  std::vector<double> gradient = {};
  // While there are any, the sleepers' gradient is stale.
  std::vector<Nap> naps = {};
  bool needs_float64 = false;
  std::vector<double> held_out_sums = {};
  // The interior point's state, for a checkpoint.
  std::vector<double> iterate = {};
  // The interior point's own w, of the terms less their mean, and what that takes from f. It stands for Σβx.
  std::vector<double> plane = {};
  double plane_offset = 0;
  // Where the next descent should stop.
  double goal = 0;
  // The largest KKT violation, as last checked in float64.
  double violation = HUGE_VAL;
  Index iterations = 0;
  // The sum of the squares of all the steps. Each step leaves its rounding error in the gradient.
  double travel = 0;
  Stop stop = Stop::not_yet;

  [[nodiscard]] Index size() const { return std::ssize(rows); }
  [[nodiscard]] bool is_split() const { return constraint != Constraint::sum; }
  backend::Variable operator[](Index i) const { return {beta[i], gradient[i], lower[i], upper[i]}; }
  // 1 above, and 0 below.
  [[nodiscard]] int side(Index i) const { return is_split() && upper[i] > 0 ? 1 : 0; }
  [[nodiscard]] backend::Sides sides() const;
  // Each row's Σβ, where that is not 0.
  [[nodiscard]] RowCoefficients coefficients() const;

  [[nodiscard]] double objective() const;
  // βᵀKβ, which is ‖w‖².
  [[nodiscard]] double quadratic_term() const;
  // The violation that `tol` allows. Between hulls it refers to the hard margin's own β, which is 2 / d² times this.
  [[nodiscard]] double allowed_violation(double tol) const;
  // The multiplier of each side's equality, negated: the mean gradient of its free variables or, if there are none,
  // the middle of the interval that the others allow. A problem that is not split has the same twice.
  [[nodiscard]] std::array<double, 2> levels() const;
  // primal − dual, at those levels.
  [[nodiscard]] double duality_gap() const;
};

}  // namespace gramian::detail
