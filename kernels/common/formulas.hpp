// formulas-inl.hpp on float and double, for the host and the device.
#pragma once

#include <cmath>

#include "common/basis.hpp"
#include "common/kernel_function.hpp"
#include "common/portable.hpp"

namespace gramian::backend::scalar {

template <class T>
GRAMIAN_SHARED T splat(T /*like*/, double number) {
  return static_cast<T>(number);
}

GRAMIAN_SHARED float exp2_capped(float v) { return ::exp2f(smaller(v, 0.0F)); }
GRAMIAN_SHARED double exp2_capped(double v) { return ::exp2(smaller(v, 0.0)); }
GRAMIAN_SHARED float tanh_of(float v) { return ::tanhf(v); }
GRAMIAN_SHARED double tanh_of(double v) { return ::tanh(v); }

#define GRAMIAN_FORMULA GRAMIAN_SHARED
#include "common/formulas-inl.hpp"
#undef GRAMIAN_FORMULA

}  // namespace gramian::backend::scalar
