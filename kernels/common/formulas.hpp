// formulas-inl.hpp on float and double, for the host and the device.
#pragma once

#include <cmath>
#include <numbers>

#include "common/basis.hpp"
#include "common/kernel_function.hpp"
#include "common/portable.hpp"

namespace gramian::backend::scalar {

template <class T>
GRAMIAN_SHARED T splat(T /*like*/, double number) {
  return static_cast<T>(number);
}

template <class T>
GRAMIAN_SHARED T multiply_add(T a, T b, T c) {
  return (a * b) + c;
}

GRAMIAN_SHARED float magnitude(float v) { return ::fabsf(v); }
GRAMIAN_SHARED double magnitude(double v) { return ::fabs(v); }
GRAMIAN_SHARED double cos_of_turns(double v) { return ::cos(2 * std::numbers::pi * (v - ::rint(v))); }
GRAMIAN_SHARED float exp2_capped(float v) { return ::exp2f(smaller(v, 0.0F)); }
GRAMIAN_SHARED double exp2_capped(double v) { return ::exp2(smaller(v, 0.0)); }
GRAMIAN_SHARED float tanh_of(float v) { return ::tanhf(v); }
GRAMIAN_SHARED double tanh_of(double v) { return ::tanh(v); }

#define GRAMIAN_FORMULA GRAMIAN_SHARED
#include "common/formulas-inl.hpp"
#undef GRAMIAN_FORMULA

}  // namespace gramian::backend::scalar
