// Sums and products carried to about 32 digits. Code that includes this must be compiled with -ffp-contract=off.
#pragma once

#include <cmath>

namespace gramian {

// The unevaluated sum high + low, with high the nearest double.
struct DoubleDouble {
  double high = 0;
  double low = 0;
};

// a + b, exactly (Knuth).
inline DoubleDouble two_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble highs = two_sum(a.high, b.high);
  const DoubleDouble lows = two_sum(a.low, b.low);
  const DoubleDouble partial = two_sum(highs.high, highs.low + lows.high);
  return two_sum(partial.high, partial.low + lows.low);
}

inline DoubleDouble operator*(DoubleDouble a, double b) {
  const double product = a.high * b;
  return two_sum(product, std::fma(a.high, b, -product) + (a.low * b));
}

}  // namespace gramian
