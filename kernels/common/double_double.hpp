// Sums and products carried to about 32 digits. Host code that uses them must be compiled with -ffp-contract=off.
#pragma once

#include <cmath>

#include "common/portable.hpp"

namespace gramian {

// The unevaluated sum high + low, with high the nearest double.
struct DoubleDouble {
  double high = 0;
  double low = 0;
};

// a · b, rounded: never fused with an addition that follows.
GRAMIAN_SHARED double rounded_product(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

// a + b, exactly (Knuth).
GRAMIAN_SHARED DoubleDouble two_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

// The same, where b is the smaller (Dekker).
GRAMIAN_SHARED DoubleDouble ordered_sum(double a, double b) {
  const double sum = a + b;
  return {sum, b - (sum - a)};
}

// Its error is 2^-104 of the operands, and not of the sum. Dot products need no more.
GRAMIAN_SHARED DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble highs = two_sum(a.high, b.high);
  return ordered_sum(highs.high, highs.low + (a.low + b.low));
}

GRAMIAN_SHARED DoubleDouble operator-(DoubleDouble a) { return {-a.high, -a.low}; }
GRAMIAN_SHARED DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

GRAMIAN_SHARED DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const double product = rounded_product(a.high, b.high);
  return ordered_sum(product, ::fma(a.high, b.low, ::fma(a.low, b.high, ::fma(a.high, b.high, -product))));
}

GRAMIAN_SHARED DoubleDouble operator*(DoubleDouble a, double b) { return a * DoubleDouble{b}; }

GRAMIAN_SHARED DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
  const double quotient = a.high / b.high;
  return ordered_sum(quotient, (a - (b * quotient)).high / b.high);
}

}  // namespace gramian
