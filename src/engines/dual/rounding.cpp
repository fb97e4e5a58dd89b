#include "engines/dual/rounding.hpp"

#include <cmath>
#include <numbers>

namespace gramian::detail {

using backend::KernelKind;

std::vector<double> point_norms(backend::Backend& holder, const backend::KernelPlan& plan, const backend::Matrix& x,
                                const backend::Watch& watch) {
  if (x.rows() == 0) return {};
  std::vector<double> norms = holder.data().squared_distances(x, plan.shift, watch);
  for (double& norm : norms) norm = norm * plan.scale * plan.scale;
  return norms;
}

// The roundings along a dot product add up like a random walk, so they grow as the root of its length. The factors are
// judgements, and the KKT check widens its search wherever it finds them too small.
Rounding::Rounding(const backend::KernelPlan& plan, const backend::Matrix& x)
    : function_(plan.function),
      dot_growth_(
          2 + (std::sqrt(static_cast<double>(plan.keeps_sparse(x) ? x.row_length() : std::ssize(plan.shift))) / 4)) {}

double Rounding::largest_value(double norm, double other_norm) const {
  const double dot = std::sqrt(norm) * std::sqrt(other_norm);
  if (function_.kind != KernelKind::linear && function_.kind != KernelKind::poly) return dot < 1e300 ? 1 : HUGE_VAL;
  return std::pow(dot + std::abs(function_.coef0), function_.degree);
}

double Rounding::value_error(double norm, double other_norm) const {
  switch (function_.kind) {
    // Where the value is not negligible, the other point is close, and of about the same norm.
    case KernelKind::rbf: return 2 + (dot_growth_ * std::numbers::ln2 * norm);
    case KernelKind::rbf_far:
    case KernelKind::laplacian: return 2 + (dot_growth_ * std::sqrt(norm));
    case KernelKind::sigmoid: return 2 + std::abs(function_.coef0) + (dot_growth_ * std::sqrt(norm * other_norm));
    default: return dot_growth_ * function_.degree * largest_value(norm, other_norm);
  }
}

double Rounding::sum_error(std::span<const Index> points, std::span<const double> weights,
                           std::span<const double> norms, double reach) const {
  const double unit = value_error(reach, reach) + 1e-150;  // dividing by this keeps the squares in range
  double error = 0;
  for (Index k = 0; k < std::ssize(points); ++k) {
    if (weights[k] != 0) error += std::pow(weights[k] * value_error(norms[points[k]], reach) / unit, 2);
  }
  return unit * std::sqrt(error);
}

bool Rounding::suits_float32(double norm) const {
  const double largest = largest_value(norm, norm);
  return in_float32_range(norm) && in_float32_range(largest) &&
         roundoff(backend::Precision::float32) * value_error(norm, norm) < 1e-3 * largest;
}

double Rounding::roundoff(backend::Precision precision) {
  return precision == backend::Precision::float32 ? 0x1p-24 : 0x1p-53;
}

// The range is narrow enough that a product of two such numbers, and a long sum of those, still fits float32.
bool Rounding::in_float32_range(double magnitude) { return magnitude > 1e-12 && magnitude < 1e12; }

}  // namespace gramian::detail
