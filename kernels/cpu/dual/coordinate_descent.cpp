#include "cpu/dual/coordinate_descent.hpp"

#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dual/coordinate_descent.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gramian::backend::cpu::HWY_NAMESPACE {

// The gradients here are float32. They only steer the steps: the engine's own gradient is updated from β afterwards.
Index descend(const float* k, Index stride, std::span<Variable> variables, double goal) {
  const Tag<float> d;
  const hn::RebindToSigned<Tag<float>> di;
  const Index size = std::ssize(variables);
  const Index padded = round_up(size, 2 * lanes<float>);
  // Adding −∞ takes a variable out of a maximum without a mask.
  HWY_ALIGN float gradient[max_neighbourhood];
  HWY_ALIGN float rise_bar[max_neighbourhood];
  HWY_ALIGN float fall_bar[max_neighbourhood];
  const auto bar = [&](Index t, const Variable& v) {
    rise_bar[t] = v.can_rise() ? 0 : -HUGE_VALF;
    fall_bar[t] = v.can_fall() ? 0 : -HUGE_VALF;
  };
  for (Index t = 0; t < padded; ++t) {
    gradient[t] = t < size ? static_cast<float>(variables[t].gradient) : 0;
    bar(t, t < size ? variables[t] : Variable{});
  }
  // Positive floats order as their bits do. With a variable's place in the last bits, one maximum finds both.
  constexpr std::int32_t place_bits = max_neighbourhood - 1;
  const auto move_and_find_steepest = [&](const float* row, float length) HWY_ATTR {
    const auto step = hn::Set(d, length);
    auto places = hn::Iota(di, 0);
    auto best = hn::Zero(di);
#pragma GCC unroll 2
    for (Index t = 0; t < padded; t += lanes<float>) {
      const auto g = hn::MulAdd(step, hn::LoadU(d, row + t), hn::Load(d, gradient + t));
      hn::Store(g, d, gradient + t);
      const auto steep = hn::BitCast(di, hn::Max(hn::Load(d, rise_bar + t) - g, hn::Load(d, fall_bar + t) + g));
      best = hn::Max(best, hn::Or(hn::AndNot(hn::Set(di, place_bits), steep), places));
      places += hn::Set(di, lanes<float>);
    }
    return hn::GetLane(hn::MaxOfLanes(di, best));
  };
  std::int32_t steepest = move_and_find_steepest(k, 0);
  Index steps = 0;
  for (; steps < coordinate_step_limit(size) && std::bit_cast<float>(steepest & ~place_bits) > goal; ++steps) {
    const Index i = steepest & place_bits;
    Variable& v = variables[i];
    v.gradient = gradient[i];
    const double before = std::exchange(v.beta, coordinate_step(v));
    bar(i, v);
    steepest = move_and_find_steepest(k + (i * stride), static_cast<float>(v.beta - before));
  }
  return steps;
}

}  // namespace gramian::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gramian::backend::cpu {

HWY_EXPORT(descend);

Index descend_coordinates(const float* k, Index stride, std::span<Variable> variables, double goal) {
  return HWY_DYNAMIC_DISPATCH(descend)(k, stride, variables, goal);
}

}  // namespace gramian::backend::cpu
#endif
