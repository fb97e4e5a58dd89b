// The one problem that every formulation becomes:
//
//   minimise ½βᵀKβ + pᵀβ,  subject to  lower ≤ β ≤ upper,  with Σβ held.
//
// In LIBSVM's terms βᵢ = yᵢαᵢ, so the signs are in the bounds, and K takes the place of Q.
#pragma once

#include <array>
#include <cmath>
#include <gramian/summary.hpp>
#include <optional>
#include <tuple>
#include <vector>

#include "backend/backend.hpp"

namespace gramian::detail {

enum class Constraint {
  // Σβ is held.
  one_sum,
  // Σβ is held separately over the variables above 0 and over those below, as in LIBSVM's Solver_NU.
  two_sums,
  // The same, at 1 and −1. Then βᵀKβ is the squared distance between a point of each class's convex hull.
  hulls
};

// Hulls closer than this share of the data's radius are taken to meet. The squared distance is then 1e-12 of the
// kernel's values, which leaves float64 about three digits of it.
inline constexpr double least_separation = 1e-6;

// A problem, as a formulation poses it. No solver changes it.
struct DualProblem {
  // The training row of each variable. They ascend, and a regression has each row twice.
  std::vector<Index> rows = {};
  // p
  std::vector<double> linear = {};
  std::vector<double> lower = {};
  std::vector<double> upper = {};
  Constraint constraint = Constraint::one_sum;
  // The value at which each side's Σβ is held.
  std::array<double, 2> sums = {};
  // The solution is to include Kβ at these other rows and, if `wants_training_k_beta`, at each variable.
  std::vector<Index> held_out = {};
  bool wants_training_k_beta = false;

  [[nodiscard]] Index size() const { return std::ssize(rows); }
  [[nodiscard]] bool has_two_sums() const { return constraint != Constraint::one_sum; }
  // The sum that a variable belongs to: 1 for the side above 0 in a split problem, and otherwise 0.
  [[nodiscard]] int side(Index i) const { return has_two_sums() && upper[i] > 0 ? 1 : 0; }
  // One of a variable's bounds is 0, and this is the other.
  [[nodiscard]] double bound(Index i) const { return lower[i] + upper[i]; }
};

struct RowCoefficients {
  std::vector<Index> rows;
  std::vector<double> values;
};

// The variables that one act of shrinking set aside, and those that stayed active, with their β at that time.
struct ShrunkSet {
  std::vector<Index> shrunk;
  std::vector<Index> active;
  std::vector<double> beta;
};

// What the decomposition solver keeps beside β and the gradient.
struct DescentState {
  // The oldest comes first. The gradient of a shrunk variable is out of date.
  std::vector<ShrunkSet> shrunk_sets = {};
  // The sum of the squares of all the steps. Each step leaves a rounding error in the gradient, in proportion to it.
  double squared_steps = 0;
  bool needs_float64 = false;
  // The violation at which the next descent stops.
  double goal = 0;
};

// What the interior point keeps beside them.
struct InteriorState {
  // Its whole iterate, packed for a checkpoint.
  std::vector<double> iterate = {};
  // The weights w of the centred terms. The model uses them in place of Σβφ(x), which can cancel to few digits.
  std::vector<double> plane = {};
  // What centring the terms subtracts from the function: −w · mean.
  double plane_offset = 0;
  // ‖w − Σβφ(x)‖
  double mismatch = 0;
};

// How a solver's work on a problem has gone.
struct Outcome {
  // It is empty while the solver goes on.
  std::optional<StopReason> stop = {};
  // For Constraint::hulls: the solver stalled because the hulls touch or overlap.
  bool hulls_meet = false;
  // The largest KKT violation, as last checked in float64.
  double violation = HUGE_VAL;
  // A bound on the error of the gradients that the check did not recompute.
  double gradient_error = 0;
  Index iterations = 0;

  [[nodiscard]] bool converged() const { return stop == StopReason::tolerance; }
  // Whether a limit of the caller's stopped it, so that a later run with a higher limit can go on.
  [[nodiscard]] bool is_cut_short() const {
    return stop == StopReason::max_seconds || stop == StopReason::max_iterations;
  }
};

// A problem while it is being solved.
struct DualState {
  DualProblem problem;
  // A feasible start, and in the end the answer.
  std::vector<double> beta;
  // Kβ + p. If a start leaves it empty, the solver computes it.
  std::vector<double> gradient = {};
  // The KKT violation that this problem is to reach. DualSolver sets it, from the caller's rule.
  double tol = 0;
  // As problem_scale gives it.
  double scale = 1;
  Outcome outcome = {};
  DescentState descent = {};
  InteriorState interior = {};
  // Kβ at the problem's held-out rows, once it is solved.
  std::vector<double> held_out_k_beta = {};

  [[nodiscard]] Index size() const { return problem.size(); }
  backend::Variable operator[](Index i) const { return {beta[i], gradient[i], problem.lower[i], problem.upper[i]}; }
  // The gradients of the maximal violating pair for each sum, which are LIBSVM's Gmax and Gmax2 up to sign.
  [[nodiscard]] backend::Sides sides() const;
  // Σβ on each side.
  [[nodiscard]] std::array<double, 2> beta_sums() const;
  // The sum of each row's β, for the rows where that is not 0.
  [[nodiscard]] RowCoefficients coefficients() const;

  [[nodiscard]] double objective() const;
  // βᵀKβ, which is ‖w‖².
  [[nodiscard]] double quadratic_term() const;
  // The violation that `tol` allows.
  [[nodiscard]] double allowed_violation() const;
  // LIBSVM's ρ for each side: the mean gradient of its free variables or, if there are none, the middle of the interval
  // that the others allow. A problem that is not split has the same value twice.
  [[nodiscard]] std::array<double, 2> rho() const;
  // The primal objective at that ρ, less the dual: the most that it can be if each gradient is off by up to `error`.
  [[nodiscard]] double duality_gap(double error = 0) const;
};

// What a solution does at the rows that it was fitted to.
struct RowSummary {
  // The range of Kβ.
  double least_sum = HUGE_VAL;
  double greatest_sum = -HUGE_VAL;
  // The least Kβ among the variables that are short of their upper bound.
  double least_rising_sum = HUGE_VAL;
  // The support vectors whose Kβ is just their own coefficient, as it would be if K were the identity.
  Index isolated = 0;
};

// What is kept of a solved problem: enough to build a model, and small enough to save or to send to other ranks.
// The members are those of DualState, or the results of its functions.
struct DualSolution {
  RowCoefficients coefficients;
  std::array<double, 2> rho = {};
  // The number of variables at their bound that is not 0.
  Index bounded = 0;
  double objective = 0;
  double quadratic_term = 0;
  double duality_gap = 0;
  Outcome outcome = {};
  std::vector<double> plane = {};
  double plane_offset = 0;
  std::vector<double> held_out_k_beta = {};
  std::vector<double> training_k_beta = {};
  double tol = 0;
  double scale = 1;
  RowSummary at_rows = {};

  static DualSolution of(const DualState& state);
  static auto fields(auto& self) {
    return std::tie(self.coefficients.rows, self.coefficients.values, self.rho, self.bounded, self.objective,
                    self.quadratic_term, self.duality_gap, self.outcome, self.plane, self.plane_offset,
                    self.held_out_k_beta, self.training_k_beta, self.tol, self.scale, self.at_rows);
  }
};

}  // namespace gramian::detail
