#include "cpu/dual/block_smo.hpp"

#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dual/block_smo.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gramian::backend::cpu::HWY_NAMESPACE {
namespace {

constexpr Tag<double> d;

// The largest value seen in each lane, and where.
class Best {
 public:
  HWY_INLINE Best() : value_(hn::Set(d, -HUGE_VAL)), place_(hn::Zero(d)), next_(hn::Iota(d, 0)) {}

  HWY_INLINE void add(Vec<double> candidates) {
    place_ = hn::IfThenElse(candidates > value_, next_, place_);
    value_ = hn::Max(value_, candidates);
    next_ += hn::Set(d, lanes<double>);
  }
  [[nodiscard]] HWY_INLINE double value() const { return hn::GetLane(hn::MaxOfLanes(d, value_)); }
  // The first place that holds it.
  [[nodiscard]] HWY_INLINE Index place() const {
    const auto holders = hn::IfThenElse(value_ < hn::MaxOfLanes(d, value_), hn::Set(d, max_working_set), place_);
    return static_cast<Index>(hn::GetLane(hn::MinOfLanes(d, holders)));
  }

 private:
  Vec<double> value_;
  Vec<double> place_;
  Vec<double> next_;
};

// Each step is taken on the side whose violation is larger.
template <class T, int sides>
class Block {
 public:
  Block(const T* k, Index stride, std::span<Variable> variables)
      : k_(k), stride_(stride), variables_(variables), padded_(round_up(std::ssize(variables), lanes<double>)) {
    for (Index t = 0; t < padded_; ++t) {
      const bool real = t < std::ssize(variables);
      gradient_[t] = real ? variables[t].gradient : 0;
      diagonal_[t] = real ? kernel_row(t)[t] : 0;
      bar(t, real ? variables[t] : Variable{});
    }
  }

  Index solve(double goal) {
    Index i = apply(0, 0, 0);
    const double enough = block_goal(violation_, goal);
    const Index limit = block_iteration_limit(std::ssize(variables_));
    Index steps = 0;
    for (; steps < limit && violation_ > enough; ++steps) {
      const Index j = partner(i);
      Variable& rises = variables_[i];
      Variable& falls = variables_[j];
      rises.gradient = gradient_[i];
      falls.gradient = gradient_[j];
      const auto curvature = curvatures(i, hn::Set(d, diagonal_[j]), hn::Set(d, kernel_row(i)[j]));
      const PairStep step = pair_step(rises, falls, hn::GetLane(curvature));
      const bool paired = falls.can_fall() && falls.is_above(sides == 2) == rises.is_above(sides == 2);
      if (!paired || !(step.length > 0)) break;  // every gain underflowed
      rises.beta = step.risen;
      falls.beta = step.fallen;
      bar(i, rises);
      bar(j, falls);
      i = apply(i, j, step.length);
    }
    for (Index t = 0; t < std::ssize(variables_); ++t) variables_[t].gradient = gradient_[t];
    return steps;
  }

 private:
  [[nodiscard]] const T* kernel_row(Index i) const { return k_ + (i * stride_); }

  // Adding -∞ takes a variable out of a maximum without a mask.
  void bar(Index t, const Variable& v) {
    for (int side = 0; side < sides; ++side) {
      const bool own = v.is_above(sides == 2) == (side == 1);
      rise_bar_[side][t] = own && v.can_rise() ? 0 : -HUGE_VAL;
      fall_bar_[side][t] = own && v.can_fall() ? 0 : -HUGE_VAL;
    }
  }

  [[nodiscard]] HWY_INLINE Vec<double> curvatures(Index i, Vec<double> k_jj, Vec<double> k_ij) const {
    return pair_curvature(hn::Set(d, diagonal_[i]), k_jj, k_ij, hn::Set(d, curvature_floor(diagonal_[i])));
  }

  // Moves the gradient by a step and, in the same pass, finds the violation and the next variable to rise.
  Index apply(Index i, Index j, double length) {
    const T* k_i = kernel_row(i);
    const T* k_j = kernel_row(j);
    const auto step = hn::Set(d, length);
    Best rising[sides];
    Vec<double> falling[sides];
    for (auto& each : falling) each = hn::Set(d, -HUGE_VAL);
    for (Index t = 0, end = padded_; t < end; t += lanes<double>) {
      const auto g = hn::MulAdd(step, load_widened(k_i + t) - load_widened(k_j + t), hn::Load(d, gradient_ + t));
      hn::Store(g, d, gradient_ + t);
#pragma GCC unroll 2
      for (int side = 0; side < sides; ++side) {
        rising[side].add(hn::Load(d, rise_bar_[side] + t) - g);
        falling[side] = hn::Max(falling[side], hn::Load(d, fall_bar_[side] + t) + g);
      }
    }
    const double below = hn::GetLane(hn::MaxOfLanes(d, falling[0])) + rising[0].value();
    const double above = hn::GetLane(hn::MaxOfLanes(d, falling[sides - 1])) + rising[sides - 1].value();
    violation_ = std::max(below, above);
    return above > below ? rising[sides - 1].place() : rising[0].place();
  }

  [[nodiscard]] Index partner(Index i) const {
    const T* k_i = kernel_row(i);
    const auto g_i = hn::Set(d, gradient_[i]);
    const double* fall_bar = fall_bar_[variables_[i].is_above(sides == 2) ? sides - 1 : 0];
    Best best;
    for (Index t = 0; t < padded_; t += lanes<double>) {
      const auto slope = hn::Max(hn::Load(d, gradient_ + t) + hn::Load(d, fall_bar + t) - g_i, hn::Zero(d));
      best.add(pair_gain(slope, curvatures(i, hn::Load(d, diagonal_ + t), load_widened(k_i + t))));
    }
    return best.place();
  }

  const T* k_;
  Index stride_;
  std::span<Variable> variables_;
  Index padded_;
  double violation_ = 0;
  HWY_ALIGN double gradient_[max_working_set];
  HWY_ALIGN double diagonal_[max_working_set];
  HWY_ALIGN double rise_bar_[sides][max_working_set];
  HWY_ALIGN double fall_bar_[sides][max_working_set];
};

}  // namespace

Index solve_floats(const float* k, Index stride, std::span<Variable> variables, double goal, bool split) {
  return split ? Block<float, 2>(k, stride, variables).solve(goal) : Block<float, 1>(k, stride, variables).solve(goal);
}

Index solve_doubles(const double* k, Index stride, std::span<Variable> variables, double goal, bool split) {
  return split ? Block<double, 2>(k, stride, variables).solve(goal)
               : Block<double, 1>(k, stride, variables).solve(goal);
}

}  // namespace gramian::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian::backend::cpu {

HWY_EXPORT(solve_floats);
HWY_EXPORT(solve_doubles);

namespace {

template <class Solve>
RoundReport report_on(std::span<const Variable> variables, const Solve& solve) {
  const std::vector before(variables.begin(), variables.end());
  RoundReport report{.iterations = solve()};
  for (Index a = 0; a < std::ssize(variables); ++a) {
    const double step = variables[a].beta - before[a].beta;
    report.moved += step != 0 ? 1 : 0;
    report.squared_steps += step * step;
    report.decrease -= step * (variables[a].gradient + before[a].gradient) / 2;
  }
  return report;
}

}  // namespace

RoundReport solve_block(const float* k, Index stride, std::span<Variable> variables, double goal, bool split) {
  return report_on(variables, [&] { return HWY_DYNAMIC_DISPATCH(solve_floats)(k, stride, variables, goal, split); });
}

RoundReport solve_block(const double* k, Index stride, std::span<Variable> variables, double goal, bool split) {
  return report_on(variables, [&] { return HWY_DYNAMIC_DISPATCH(solve_doubles)(k, stride, variables, goal, split); });
}

}  // namespace gramian::backend::cpu
#endif
