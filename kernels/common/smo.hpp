// The rules of a round of the dual solver, which both devices follow.
//
// A problem is: minimise ½βᵀKβ + pᵀβ within bounds, with Σβ fixed. In LIBSVM's terms βᵢ = yᵢαᵢ. An SMO step raises one
// β and lowers another by the same amount, so β is optimal when no variable that can fall has a larger gradient than
// one that can rise. The variables that can rise are I_up in Fan, Chen and Lin (2005), and those that can fall I_low.
//
// A split problem, like that of LIBSVM's Solver_NU, has Σβ fixed separately on two sides: the variables that lie above
// 0, and those that lie below. A step stays within one side, and so do the comparisons of gradients.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/portable.hpp"

namespace gramian::backend {

// The most variables whose SMO state fits in the 48 KiB of shared memory that every GPU gives a block.
inline constexpr Index max_working_set = 1024;

// What the host learns of one problem in one round.
struct RoundReport {
  double violation = 0;      // the largest KKT violation, before the round
  Index shrinkable = 0;      // variables for which is_shrinkable held, before the round
  Index iterations = 0;      // SMO steps
  Index moved = 0;           // variables whose β changed
  double squared_steps = 0;  // the sum of the squares of those changes
  double decrease = 0;       // of the objective

  // Adds the counts and sums of another part of the same round.
  void add(const RoundReport& part) {
    shrinkable += part.shrinkable;
    iterations += part.iterations;
    moved += part.moved;
    squared_steps += part.squared_steps;
    decrease += part.decrease;
  }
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

// A variable of a working set.
struct SetMember {
  // Its place among the problem's variables.
  Index position;
  // The point that is the source of its kernel row.
  Index point;
  Variable variable;
  // The change that SMO has made to its β.
  double step;
};

// The gradients of the maximal violating pair.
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

// The extremes of each side. A problem that is not split counts all its variables as below.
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
  // The extremes over the variables of both.
  [[nodiscard]] Sides with(const Sides& other) const {
    return {split, below.with(other.below), above.with(other.above)};
  }
  [[nodiscard]] GRAMIAN_SHARED bool above_is_worse() const { return above.violation() > below.violation(); }
  [[nodiscard]] GRAMIAN_SHARED double violation() const { return larger(below.violation(), above.violation()); }
};

// A variable that is at a bound and in no violating pair may be shrunk, as in LIBSVM's be_shrunk.
GRAMIAN_SHARED bool is_shrinkable(const Variable& v, const Sides& sides) {
  const Extremes ends = sides.of(v);
  return !(v.can_rise() && v.gradient <= ends.falling) && !(v.can_fall() && v.gradient >= ends.rising);
}

// ---- Selection ----
//
// A working set of q variables keeps up to q/2 free variables of the last set. Three picks then fill it, and each takes
// the variables with the smallest keys that are not yet in the set. The first fills half of the room with variables
// that can rise, the second the rest with those that can fall, and the third any room still left with those that can
// rise. New members are listed before kept ones, so that the oldest members are the first to leave.

inline constexpr int picks = 3;
inline constexpr std::uint64_t no_key = ~std::uint64_t{0};
inline constexpr int position_bits = 40;

GRAMIAN_SHARED Index pick_quota(int pick, Index room) { return pick == 0 ? (room + 1) / 2 : room; }

// A key is the leading bits of the gradient's distance from the worst violator's, followed by the position. Keys are
// distinct, so the choice does not depend on the order in which threads meet them. In a split problem the side with the
// larger violation wins a tie, so that the maximal violating pair is always chosen.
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

// SMO stops at a tenth of the working set's first violation, or at half of the problem's goal. Further steps would be
// wasted, since the variables outside the set then dominate the violation. Both shares are judgements.
GRAMIAN_SHARED double block_goal(double violation, double goal) { return larger(0.1 * violation, 0.5 * goal); }

// This bounds the time between two looks at the clock and the stop token.
GRAMIAN_SHARED Index block_iteration_limit(Index size) { return 32 * size; }

// This is LIBSVM's TAU of 1e-12, taken relative to the diagonal so that the scale of the kernel does not matter.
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
