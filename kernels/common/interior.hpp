// The interior point's arithmetic on each variable, which both devices run. interior_point.cpp has the method.
//
// All of it is done in sweeps. A sweep visits every row once, changes only that row's numbers, and adds up some totals.
#pragma once

#include <cmath>

#include "common/smo.hpp"

namespace gramian::backend::interior {

// Arrays in the device's memory.
struct Vectors {
  Index rows;
  // The variables of a row are adjacent, and every row has this many.
  Index repeats;
  bool two_sums;

  // These have an entry for each variable: the problem, ...
  double* lower;
  double* upper;
  double* linear;
  // ... the slacks to the two bounds, and their multipliers, ...
  double* s;
  double* t;
  double* z;
  double* y;
  // ... and Δβ, of the predictor and of the whole step.
  double* predicted;
  double* change;

  // These have an entry for each row: Φw, ΦΔw, and the sum of D, ...
  double* f;
  double* f_change;
  double* weights;
  // ... and the columns that Φᵀ is to multiply, `rows` apart: a right-hand side, and each side's share of the weight.
  double* targets;
};

// In the order of a step. Each comment says what the stage writes, and then what it adds up.
enum class Stage {
  weigh,  // `weights`, and `targets` for the predictor; Σ of the right-hand side and ΣD on each side, and the largest D
  predict,  // `predicted`; how far it can go, and the term of Σ(sz + ty) that is quadratic in the step's length
  aim,      // the corrector's right-hand side; its Σ on each side
  correct,  // `change`; how far it can go
  advance,  // the iterate and `f`; Σ(sz + ty)
  snap,     // an answer's β; Σβ and the room for change, on each side
  settle,   // the answer's β and gradient, and Σβ of each row as the right-hand side; Σβ, Σ|β|, pᵀβ and the extremes
};

// An iterate is strictly inside its bounds, and an answer needs most variables exactly on one. `likely` snaps each
// variable whose multiplier outweighs its slack. `forced` snaps only those that would otherwise violate the
// tolerance, which leaves more support vectors, but also works where the optimum is degenerate.
enum class Snap { none, forced, likely };

// A number for each side.
struct PerSide {
  double below = 0;
  double above = 0;

  [[nodiscard]] GRAMIAN_SHARED double operator[](int side) const { return side == 0 ? below : above; }
  GRAMIAN_SHARED void add(int side, double amount) {
    below += side == 0 ? amount : 0;
    above += side == 0 ? 0 : amount;
  }
};

struct Sweep {
  Stage stage = Stage::weigh;
  PerSide lambda = {};
  PerSide lambda_change = {};
  double damping = 0;
  // What the corrector aims each s·z and t·y at.
  double target = 0;
  // The share of the step to take.
  double length = 0;

  Snap snap = Snap::none;
  // For `likely`, the size of a typical gradient, and for `forced`, the largest multiplier that may be ignored.
  double threshold = 0;
  // Snapping changes the sums. The free variables make up for that, each by this share of its room.
  PerSide restoring = {};
  // The answer, and the Φw that its gradient is made from.
  double* beta = nullptr;
  double* gradient = nullptr;
  const double* f = nullptr;
};

// Stage says what each stands for.
struct Totals {
  PerSide first = {};
  PerSide second = {};
  double largest = 0;
  Sides ends = {};

  GRAMIAN_SHARED void merge(const Totals& other) {
    first = {first.below + other.first.below, first.above + other.first.above};
    second = {second.below + other.second.below, second.above + other.second.above};
    largest = larger(largest, other.largest);
    ends.below = {smaller(ends.below.rising, other.ends.below.rising),
                  larger(ends.below.falling, other.ends.below.falling)};
    ends.above = {smaller(ends.above.rising, other.ends.above.rising),
                  larger(ends.above.falling, other.ends.above.falling)};
  }
};

// One variable of the iterate, and Newton's step for it.
struct Slacks {
  double s;
  double t;
  double z;
  double y;
  double lower;
  double upper;
  int side;
  // What the step is to add to s·z and to t·y. The predictor's would make both 0.
  double for_sz = -s * z;
  double for_ty = -t * y;

  GRAMIAN_SHARED static Slacks of(const Vectors& v, Index i) {
    return {v.s[i], v.t[i], v.z[i], v.y[i], v.lower[i], v.upper[i], v.two_sums && v.upper[i] > 0 ? 1 : 0};
  }

  [[nodiscard]] GRAMIAN_SHARED double beta() const { return s < t ? lower + s : upper - t; }
  [[nodiscard]] GRAMIAN_SHARED double d(double damping) const { return 1 / ((z / s) + (y / t) + damping); }
  // `gradient` is f + p + λ.
  [[nodiscard]] GRAMIAN_SHARED double h(double gradient) const {
    return (for_sz / s) - (for_ty / t) - (gradient - z + y);
  }
  [[nodiscard]] GRAMIAN_SHARED double z_change(double change) const { return (for_sz - (z * change)) / s; }
  [[nodiscard]] GRAMIAN_SHARED double y_change(double change) const { return (for_ty + (y * change)) / t; }

  // The corrector takes back what the predictor's step would leave of each product.
  GRAMIAN_SHARED void aim_at(double target, double predicted) {
    const double left_of_sz = predicted * z_change(predicted);
    const double left_of_ty = -predicted * y_change(predicted);
    for_sz += target - left_of_sz;
    for_ty += target - left_of_ty;
  }

  // One over the share of a step that keeps s, t, z and y positive.
  [[nodiscard]] GRAMIAN_SHARED double inverse_reach(double change) const {
    return larger(larger(-change / s, change / t), larger(-z_change(change) / z, -y_change(change) / y));
  }

  [[nodiscard]] GRAMIAN_SHARED double snapped(Snap snap, double threshold) const {
    const double multiplier = s < t ? z : y;
    const bool snaps = snap == Snap::likely ? smaller(s, t) * (threshold + 1e-300) < multiplier * (upper - lower)
                                            : snap == Snap::forced && multiplier > threshold;
    return !snaps || s == t ? beta() : s < t ? lower : upper;
  }
  [[nodiscard]] GRAMIAN_SHARED double room(double value) const { return smaller(value - lower, upper - value); }
};

// The stages of a step, for one variable. It returns the variable's part of its row's right-hand side.
GRAMIAN_SHARED double step_variable(const Vectors& v, const Sweep& sweep, Index row, Index i, PerSide& weight,
                                    Totals& totals) {
  Slacks own = Slacks::of(v, i);
  if (sweep.stage > Stage::predict) own.aim_at(sweep.target, v.predicted[i]);
  if (sweep.stage == Stage::advance) {
    const double change = v.change[i];
    v.s[i] = own.s + (sweep.length * change);
    v.t[i] = own.t - (sweep.length * change);
    v.z[i] = own.z + (sweep.length * own.z_change(change));
    v.y[i] = own.y + (sweep.length * own.y_change(change));
    totals.first.below += (v.s[i] * v.z[i]) + (v.t[i] * v.y[i]);
    return 0;
  }
  const double d = own.d(sweep.damping);
  const double h = own.h(v.f[row] + v.linear[i] + sweep.lambda[own.side]);
  if (sweep.stage == Stage::predict || sweep.stage == Stage::correct) {
    const double change = d * (h - v.f_change[row] - sweep.lambda_change[own.side]);
    (sweep.stage == Stage::predict ? v.predicted : v.change)[i] = change;
    totals.first.below += change * (own.z_change(change) - own.y_change(change));
    totals.largest = larger(totals.largest, own.inverse_reach(change));
    return 0;
  }
  const double right_side = (d * h) + own.beta();
  weight.add(own.side, d);
  totals.first.add(own.side, right_side);
  totals.second.add(own.side, d);
  totals.largest = larger(totals.largest, d);
  return right_side;
}

// The two stages of an answer, for one variable. It returns its β.
GRAMIAN_SHARED double round_variable(const Vectors& v, const Sweep& sweep, Index row, Index i, Totals& totals) {
  const Slacks own = Slacks::of(v, i);
  double& beta = sweep.beta[i];
  if (sweep.stage == Stage::snap) {
    beta = own.snapped(sweep.snap, sweep.threshold);
    totals.second.add(own.side, own.room(beta));
  } else {
    beta -= sweep.restoring[own.side] * own.room(beta);
    sweep.gradient[i] = sweep.f[row] + v.linear[i];
    totals.second.below += fabs(beta);
    totals.second.above += beta * v.linear[i];
    totals.ends.split = v.two_sums;
    totals.ends.add({beta, sweep.gradient[i], own.lower, own.upper});
  }
  totals.first.add(own.side, beta);
  return beta;
}

GRAMIAN_SHARED void sweep_row(const Vectors& v, const Sweep& sweep, Index row, Totals& totals) {
  PerSide weight;
  double right_side = 0;
  for (Index i = row * v.repeats; i < (row + 1) * v.repeats; ++i) {
    right_side += sweep.stage >= Stage::snap ? round_variable(v, sweep, row, i, totals)
                                             : step_variable(v, sweep, row, i, weight, totals);
  }
  if (sweep.stage == Stage::weigh) {
    // The Gram matrix multiplies each target by its row's weight.
    const double whole = v.weights[row] = weight.below + weight.above;
    v.targets[row] = right_side / whole;
    v.targets[v.rows + row] = weight.below / whole;
    v.targets[(2 * v.rows) + row] = weight.above / whole;
  } else if (sweep.stage == Stage::aim || sweep.stage == Stage::settle) {
    v.targets[row] = right_side;
  } else if (sweep.stage == Stage::advance) {
    v.f[row] += sweep.length * v.f_change[row];
  }
}

}  // namespace gramian::backend::interior
