#include "cpu/block_smo.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/block_smo.cpp"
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

template <class T>
class Block {
 public:
  Block(const T* k, Index stride, std::span<Variable> variables)
      : k_(k), stride_(stride), variables_(variables), padded_(round_up(std::ssize(variables), lanes<double>)) {
    for (Index t = 0; t < padded_; ++t) {
      const bool real = t < std::ssize(variables);
      gradient_[t] = real ? variables[t].gradient : 0;
      diagonal_[t] = real ? line(t)[t] : 0;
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
      const auto curvature = curvatures(i, hn::Set(d, diagonal_[j]), hn::Set(d, line(i)[j]));
      const PairStep step = pair_step(rises, falls, hn::GetLane(curvature));
      if (!falls.can_fall() || !(step.length > 0)) break;  // every gain underflowed
      rises.beta = step.risen;
      falls.beta = step.fallen;
      bar(i, rises);
      bar(j, falls);
      i = apply(i, j, step.length);
    }
    return steps;
  }

 private:
  [[nodiscard]] const T* line(Index i) const { return k_ + (i * stride_); }

  // Adding -∞ takes a variable out of a maximum without a mask.
  void bar(Index t, const Variable& v) {
    rise_bar_[t] = v.can_rise() ? 0 : -HUGE_VAL;
    fall_bar_[t] = v.can_fall() ? 0 : -HUGE_VAL;
  }

  [[nodiscard]] HWY_INLINE Vec<double> curvatures(Index i, Vec<double> k_jj, Vec<double> k_ij) const {
    return pair_curvature(hn::Set(d, diagonal_[i]), k_jj, k_ij, hn::Set(d, curvature_floor(diagonal_[i])));
  }

  // Moves the gradient by a step and, in the same pass, finds the violation and the next variable to rise.
  Index apply(Index i, Index j, double length) {
    const T* k_i = line(i);
    const T* k_j = line(j);
    const auto step = hn::Set(d, length);
    Best rising;
    auto falling = hn::Set(d, -HUGE_VAL);
    for (Index t = 0, end = padded_; t < end; t += lanes<double>) {
      const auto g = hn::MulAdd(step, load_widened(k_i + t) - load_widened(k_j + t), hn::Load(d, gradient_ + t));
      hn::Store(g, d, gradient_ + t);
      rising.add(hn::Load(d, rise_bar_ + t) - g);
      falling = hn::Max(falling, hn::Load(d, fall_bar_ + t) + g);
    }
    violation_ = hn::GetLane(hn::MaxOfLanes(d, falling)) + rising.value();
    return rising.place();
  }

  [[nodiscard]] Index partner(Index i) const {
    const T* k_i = line(i);
    const auto g_i = hn::Set(d, gradient_[i]);
    Best best;
    for (Index t = 0; t < padded_; t += lanes<double>) {
      const auto slope = hn::Max(hn::Load(d, gradient_ + t) + hn::Load(d, fall_bar_ + t) - g_i, hn::Zero(d));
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
  HWY_ALIGN double rise_bar_[max_working_set];
  HWY_ALIGN double fall_bar_[max_working_set];
};

}  // namespace

Index solve_floats(const float* k, Index stride, std::span<Variable> variables, double goal) {
  return Block<float>(k, stride, variables).solve(goal);
}

Index solve_doubles(const double* k, Index stride, std::span<Variable> variables, double goal) {
  return Block<double>(k, stride, variables).solve(goal);
}

}  // namespace gramian::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian::backend::cpu {

HWY_EXPORT(solve_floats);
HWY_EXPORT(solve_doubles);

Index solve_block(const float* k, Index stride, std::span<Variable> variables, double goal) {
  return HWY_DYNAMIC_DISPATCH(solve_floats)(k, stride, variables, goal);
}

Index solve_block(const double* k, Index stride, std::span<Variable> variables, double goal) {
  return HWY_DYNAMIC_DISPATCH(solve_doubles)(k, stride, variables, goal);
}

}  // namespace gramian::backend::cpu
#endif
