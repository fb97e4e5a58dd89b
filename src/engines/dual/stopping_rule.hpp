// When a problem counts as solved. Both solvers aim at this rule, and verify() then holds their answers to it.
#pragma once

#include <optional>

#include "engines/dual/dual_problem.hpp"

namespace gramian::detail {

struct StoppingRule {
  // The largest KKT violation allowed, as LIBSVM's `-e`.
  double tol;
  // Whether `tol` is lowered for a problem whose gradients are all small. LIBSVM's own rule does not do that.
  bool follows_scale = true;
  // If it is given, it takes the place of `tol`: the objective must be shown to be within this share of the optimum.
  std::optional<double> gap = {};
  std::optional<double> max_seconds = {};
  std::optional<Index> max_iterations = {};

  // The KKT violation that `tol` allows a problem of this scale.
  [[nodiscard]] double tol_for(const DualProblem& problem, double scale) const;
};

// The size of the differences between gradients that matter in a problem. `kernel_variation` is about how much the
// kernel's values differ from one pair of its rows to another.
double problem_scale(const DualProblem& problem, double kernel_variation);

// An upper bound on |objective − optimum| / |optimum|. It allows for the errors that the state is known to have.
double proven_gap(const DualState& state);
// Whether the optimum cannot be told from 0 at a violation of `tol`, so that no relative gap can be shown.
bool optimum_is_zero(const DualState& state, double tol);
// Whether an error in a sum that the problem holds is only rounding. `total` is Σ|β|.
bool sum_holds(double error, double total);

// Tests a claim of convergence from the state's β and gradient alone: the bounds, the sums, and the violation or the
// gap. A claim that fails is withdrawn.
void verify(DualState& state, const StoppingRule& rule);

}  // namespace gramian::detail
