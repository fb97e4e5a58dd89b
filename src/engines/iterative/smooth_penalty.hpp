// The penalty as Newton's method sees it. An augmented Lagrangian rounds the lasso's corner: each coefficient has a
// multiplier, and within a narrow band the penalty is a stiff parabola. As the multipliers converge, the band's centre
// moves to where the true answer has its zeros.
#pragma once

#include <array>

#include "engines/iterative/row_state.hpp"

namespace gramian::detail {

class SmoothPenalty {
 public:
  // The penalty leaves out the intercepts, so there is none over the constant alone.
  SmoothPenalty(RowState& rows, Over columns);

  // Starts the multipliers from the pulls Φᵀβ. It takes a pass.
  void round_corner(std::span<const double> pulls);

  // Writes the penalty's derivative less the pulls, and its second derivative with any damping.
  void differentiate(std::span<const double> w, std::span<const double> pulls, std::span<double> gradient,
                     std::span<double> diagonal) const;
  // The first two derivatives along a step, at w + t · step.
  [[nodiscard]] std::array<double, 2> along(std::span<const double> w, std::span<const double> step, double t) const;

  // The point with exact zeros that w stands for.
  [[nodiscard]] std::vector<double> sparse_point(std::span<const double> w) const;
  // How far the multipliers would move, in the units of the objective.
  [[nodiscard]] double multiplier_change(std::span<const double> w) const;
  // Moves them, and narrows the band by this factor.
  void update_multipliers(std::span<const double> w, double narrowing);
  // With more terms outside the band than there are rows, the Hessian is singular. So it is damped, by more after a
  // step that the line search had to shorten, and by less after a whole one.
  void adapt_damping(double step_length);

 private:
  // The force of the parabola, if nothing limited it.
  [[nodiscard]] double force(Index e, double w) const { return multipliers_[e] + (stiffness_ * squares_[e] * w); }
  [[nodiscard]] std::array<double, 2> derivatives(Index e, double w) const;

  RowState& rows_;
  ElasticNet penalty_;
  Index end_;
  // These are empty until the corner is rounded. The other two numbers are shares of the squares, Σ cost · φ².
  std::vector<double> multipliers_;
  std::vector<double> squares_;
  double stiffness_ = 0.1;
  double damping_ = 1e-3;
};

}  // namespace gramian::detail
