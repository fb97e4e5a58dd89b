// The rule of coordinate descent, which both devices follow.
//
// Once a multiplier stands in for the constraint on Σβ, only the bounds are left, and a variable can move alone. Each
// step moves the one whose gradient is steepest. The kernel is one of distance, so the curvature K(x, x) is 1.
#pragma once

#include "common/smo.hpp"

namespace gramian::backend {

// The most variables that descend together. It is a power of two, so that a place fits in the last bits of a number.
inline constexpr Index max_neighbourhood = 512;

// Bounds the time between two looks at the clock and the stop token.
GRAMIAN_SHARED Index coordinate_step_limit(Index size) { return 8 * size; }

// How far a variable is from optimal: the size of its gradient if it can move downhill. Otherwise it is negative, and
// tells how much the gradient would have to change before the variable left its bound.
GRAMIAN_SHARED double steepness(const Variable& v) {
  return larger(v.can_rise() ? -v.gradient : -HUGE_VAL, v.can_fall() ? v.gradient : -HUGE_VAL);
}

// The variable's new β. Overshooting the minimum along the coordinate is what successive over-relaxation does, to
// remove sooner the errors that neighbouring points share. On the Earth's relief, 1.7 did no better than 1.5.
GRAMIAN_SHARED double coordinate_step(const Variable& v) {
  constexpr double over_relaxation = 1.5;
  return smaller(larger(v.beta - (over_relaxation * v.gradient), v.lower), v.upper);
}

}  // namespace gramian::backend
