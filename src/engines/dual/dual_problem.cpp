#include "engines/dual/dual_problem.hpp"

#include <cmath>
#include <numeric>

namespace gramian::detail {

backend::Sides DualProblem::sides() const {
  backend::Sides found{is_split()};
  for (Index i = 0; i < size(); ++i) found.add((*this)[i]);
  return found;
}

RowCoefficients DualProblem::coefficients() const {
  RowCoefficients net;
  for (Index i = 0; i < size();) {
    const Index row = rows[i];
    double sum = 0;
    for (; i < size() && rows[i] == row; ++i) sum += beta[i];
    if (sum == 0) continue;
    net.rows.push_back(row);
    net.values.push_back(sum);
  }
  return net;
}

double DualProblem::objective() const {
  return (quadratic_term() / 2) + std::inner_product(beta.begin(), beta.end(), linear.begin(), 0.0);
}

double DualProblem::quadratic_term() const {
  if (!plane.empty()) return std::inner_product(plane.begin(), plane.end(), plane.begin(), 0.0);
  double sum = 0;
  for (Index i = 0; i < size(); ++i) sum += beta[i] * (gradient[i] - linear[i]);
  return sum;
}

// A violation under 1 there puts every row on its own side.
double DualProblem::allowed_violation(double tol) const {
  return constraint == Constraint::hulls ? std::min(tol, 0.5) * std::max(quadratic_term(), 0.0) / 2 : tol;
}

// Weighting by β puts a hard margin's plane exactly midway between its two points.
std::array<double, 2> DualProblem::levels() const {
  std::array<double, 2> sums{};
  std::array<double, 2> weights{};
  for (Index i = 0; i < size(); ++i) {
    if (!(*this)[i].is_free()) continue;
    const double weight = constraint == Constraint::hulls ? std::abs(beta[i]) : 1;
    sums[side(i)] += weight * gradient[i];
    weights[side(i)] += weight;
  }
  const backend::Sides found = sides();
  const auto level = [&](int which, const backend::Extremes& ends) {
    if (weights[which] > 0) return sums[which] / weights[which];
    return std::isinf(ends.rising)    ? ends.falling
           : std::isinf(ends.falling) ? ends.rising
                                      : (ends.rising + ends.falling) / 2;
  };
  return {level(0, found.below), is_split() ? level(1, found.above) : level(0, found.below)};
}

// Each variable adds its slope times the distance that it could still move downhill. Between hulls, the primal is the
// plane scaled until its nearest rows lie on the margins.
double DualProblem::duality_gap() const {
  if (constraint == Constraint::hulls) {
    const backend::Sides found = sides();
    const double square = quadratic_term();
    const double width = found.above.rising - found.below.falling;
    return width > 0 ? std::max((std::pow(square / width, 2) - 1) * square / 2, 0.0) : HUGE_VAL;
  }
  const std::array level = levels();
  double gap = 0;
  for (Index i = 0; i < size(); ++i) {
    const double slope = gradient[i] - level[side(i)];
    gap += slope * (beta[i] - (slope < 0 ? upper[i] : lower[i]));
  }
  return gap;
}

}  // namespace gramian::detail
