// The parts of a basis that a device holds, and the way from a column to an input.
#pragma once

#include <cmath>

#include "common/double_double.hpp"

namespace gramian::backend {

// x becomes (x − shift) · scale.
struct Affine {
  double shift = 0;
  double scale = 1;

  bool operator==(const Affine&) const = default;
};

// The public unknown_level, for code that does not see the public data.
inline constexpr double unknown_code = -0x1p30;

// A column, mapped. With `levels`, the column holds codes, and the input is 1 where the code is `level`, or else 0.
struct Input {
  Index column = 0;
  Affine map = {};
  Index level = 0;
  Index levels = 0;
  // The indicator's value at unknown_code: the level's share of the training rows. It is negative but in a fitted
  // model.
  double share = -1;

  bool operator==(const Input&) const = default;
};

// A number that is no level's code gives NaN, so that it cannot pass for the baseline.
GRAMIAN_SHARED double input_value(const Input& input, double x) {
  if (input.levels == 0) return rounded_product(x - input.map.shift, input.map.scale);
  if (x == unknown_code && input.share >= 0) return input.share;
  if (!(x >= 0 && x < static_cast<double>(input.levels) && x == ::floor(x))) return NAN;
  return x == static_cast<double>(input.level) ? 1 : 0;
}

// What rounding took from that.
GRAMIAN_SHARED double input_remainder(const Input& input, double x) {
  if (input.levels > 0) return 0;
  return ((two_sum(x, -input.map.shift) * input.map.scale) - DoubleDouble{input_value(input, x)}).high;
}

// Term t is the product of factors[starts[t]], ..., factors[starts[t + 1] - 1], in the memory of whoever evaluates it.
struct TermTable {
  const Index* starts;
  const Index* factors;
};

// The last step from a kernel's value to a term. Its formula is in formulas-inl.hpp.
struct Activation {
  // Saved models hold these numbers.
  enum class Shape { straight, cosine, logistic };
  Shape shape = Shape::straight;
  double gain = 1;

  bool operator==(const Activation&) const = default;
};

}  // namespace gramian::backend
