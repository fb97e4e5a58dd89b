// The rules of a round of the dual solver, which both devices follow.
//
// A problem is: minimise ½βᵀKβ + pᵀβ within bounds, with Σβ fixed. A step raises one β and lowers another by as
// much, so β is optimal when no variable that can fall has a larger gradient than one that can rise.
//
// A split problem has Σβ fixed on each of two sides: the variables that lie above 0, and those below. A step stays
// within one side, and so do those comparisons.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/portable.hpp"

namespace gramian::backend {

inline constexpr Index max_working_set = 1024;

// What the host learns of one problem in one round.
struct RoundReport {
  double violation = 0;  // before the round
  Index idle = 0;        // variables for which is_idle held then
  Index iterations = 0;  // SMO steps
  Index moved = 0;       // variables whose β changed
  double travel = 0;     // the sum of the squares of those changes
  double fall = 0;       // of the objective

  // With what SMO then reported.
  [[nodiscard]] RoundReport then(RoundReport solved) const {
    solved.violation = violation;
    solved.idle = idle;
    return solved;
  }
};

// A variable's β, or its gradient.
struct PlacedValue {
  Index position;
  double value;
};

// One variable, as the rules see it.
struct Variable {
  double beta;
  double gradient;
  double lower;
  double upper;

  [[nodiscard]] GRAMIAN_SHARED bool can_rise() const { return beta < upper; }
  [[nodiscard]] GRAMIAN_SHARED bool can_fall() const { return beta > lower; }
  [[nodiscard]] GRAMIAN_SHARED bool is_free() const { return can_rise() && can_fall(); }
  [[nodiscard]] GRAMIAN_SHARED bool is_above(bool split) const { return split && upper > 0; }
};

// The gradients of the worst violators at the two ends.
struct Extremes {
  double rising = HUGE_VAL;    // the least among those that can rise
  double falling = -HUGE_VAL;  // the greatest among those that can fall

  GRAMIAN_SHARED void add(const Variable& v) {
    rising = smaller(rising, v.can_rise() ? v.gradient : HUGE_VAL);
    falling = larger(falling, v.can_fall() ? v.gradient : -HUGE_VAL);
  }
  [[nodiscard]] Extremes with(Extremes other) const {
    return {smaller(rising, other.rising), larger(falling, other.falling)};
  }
  [[nodiscard]] GRAMIAN_SHARED double violation() const { return larger(falling - rising, 0.0); }
};

// Those of each side. A problem that is not split has all its variables below.
struct Sides {
  bool split = false;
  Extremes below = {};
  Extremes above = {};

  GRAMIAN_SHARED void add(const Variable& v) {
    if (v.is_above(split)) {
      above.add(v);
    } else {
      below.add(v);
    }
  }
  [[nodiscard]] GRAMIAN_SHARED Extremes of(const Variable& v) const {
    const bool up = v.is_above(split);
    return {up ? above.rising : below.rising, up ? above.falling : below.falling};
  }
  // Those of both sets of variables.
  [[nodiscard]] Sides with(const Sides& other) const {
    return {split, below.with(other.below), above.with(other.above)};
  }
  [[nodiscard]] GRAMIAN_SHARED bool above_is_worse() const { return above.violation() > below.violation(); }
  [[nodiscard]] GRAMIAN_SHARED double violation() const { return larger(below.violation(), above.violation()); }
};

// At a bound and in no violating pair: shrinking may set it aside.
GRAMIAN_SHARED bool is_idle(const Variable& v, const Sides& sides) {
  const Extremes ends = sides.of(v);
  return !(v.can_rise() && v.gradient <= ends.falling) && !(v.can_fall() && v.gradient >= ends.rising);
}

// ---- Selection ----
//
// A working set of q keeps up to q/2 free variables of the last, the latest listed first. Three picks fill the rest,
// each taking the smallest keys not yet in the set: half of the room from those that can rise, all that is left
// from those that can fall, and what is still left from those that can rise. The picks are listed before the kept.

inline constexpr int picks = 3;
inline constexpr std::uint64_t no_key = ~std::uint64_t{0};
inline constexpr int position_bits = 40;

GRAMIAN_SHARED Index pick_quota(int pick, Index room) { return pick == 0 ? (room + 1) / 2 : room; }

// The leading bits of the distance from the worst violator, then the position. Keys are distinct, so the choice
// does not depend on the order in which threads meet them. The worse side wins a tie, so that its worst pair is in.
GRAMIAN_SHARED std::uint64_t pick_key(int pick, const Variable& v, const Sides& sides, Index position) {
  const bool falling = pick == 1;
  const Extremes ends = sides.of(v);
  double distance = falling ? ends.falling - v.gradient : v.gradient - ends.rising;
  if (sides.split && v.is_above(true) != sides.above_is_worse()) distance += 1e-300;
  const std::uint64_t key = ((bits_of(distance) << 1) >> position_bits << position_bits) | position;
  return (falling ? v.can_fall() : v.can_rise()) ? key : no_key;
}

GRAMIAN_SHARED Index key_position(std::uint64_t key) {
  return static_cast<Index>(key & ((std::uint64_t{1} << position_bits) - 1));
}

// ---- SMO on a working set ----

// Solving a block further is wasted, since the variables outside it then dominate the violation.
GRAMIAN_SHARED double block_goal(double violation, double goal) { return larger(0.1 * violation, 0.5 * goal); }

// Bounds the time between two looks at the clock and the stop token.
GRAMIAN_SHARED Index block_iteration_limit(Index size) { return 32 * size; }

// Relative, so that the scale of the kernel does not matter.
GRAMIAN_SHARED double curvature_floor(double k_ii) { return (1e-12 * fabs(k_ii)) + 1e-150; }

struct PairStep {
  double length;
  double risen;   // the new β of the variable that rises
  double fallen;  // and of the one that falls
};

// A variable that reaches a bound lands on it exactly.
GRAMIAN_SHARED PairStep pair_step(const Variable& rises, const Variable& falls, double curvature) {
  const double headroom = rises.upper - rises.beta;
  const double legroom = falls.beta - falls.lower;
  const double length = smaller((falls.gradient - rises.gradient) / curvature, smaller(headroom, legroom));
  return {length, length == headroom ? rises.upper : smaller(rises.beta + length, rises.upper),
          length == legroom ? falls.lower : larger(falls.beta - length, falls.lower)};
}

}  // namespace gramian::backend
