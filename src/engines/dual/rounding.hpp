// Estimates of the rounding errors in kernel values. They decide where float32 will do, and what must be checked.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace gramian::detail {

// The squared norm of each row's point.
std::vector<double> point_norms(backend::Backend& holder, const backend::KernelPlan& plan, const backend::Matrix& x,
                                const backend::Watch& watch);

// Sizes of kernel values and of their rounding errors. Every norm here is a squared norm of a point.
class Rounding {
 public:
  Rounding() = default;
  Rounding(const backend::KernelPlan& plan, const backend::Matrix& x);

  // No kernel value between points of these norms is larger.
  [[nodiscard]] double largest_value(double norm, double other_norm) const;
  // The likely size of the error in such a value, as a multiple of roundoff().
  [[nodiscard]] double value_error(double norm, double other_norm) const;
  // The same for Σ weights[k] · K(x, points[k]), for any x whose norm is at most `reach`. The errors of the terms are
  // taken to be independent.
  [[nodiscard]] double sum_error(std::span<const Index> points, std::span<const double> weights,
                                 std::span<const double> norms, double reach) const;
  // Whether float32 has the range for points up to this norm, and a few correct digits in their kernel values.
  [[nodiscard]] bool suits_float32(double norm) const;

  // The unit roundoff: half the distance from 1 to the next number.
  static double roundoff(backend::Precision precision);
  static bool in_float32_range(double magnitude);

 private:
  backend::KernelFunction function_ = {};
  // The error of a dot product, as a multiple of the roundoff times the product of the two lengths.
  double dot_growth_ = 0;
};

}  // namespace gramian::detail
