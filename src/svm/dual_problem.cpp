#include "svm/dual_problem.hpp"

#include <algorithm>
#include <cmath>

namespace gramian::detail {

backend::Extremes DualProblem::extremes() const {
  backend::Extremes ends;
  for (Index i = 0; i < size(); ++i) ends.add((*this)[i]);
  return ends;
}

double DualProblem::objective() const {
  double sum = 0;
  for (Index i = 0; i < size(); ++i) sum += beta[i] * (gradient[i] + linear[i]);
  return sum / 2;
}

double DualProblem::quadratic_term() const {
  double sum = 0;
  for (Index i = 0; i < size(); ++i) sum += beta[i] * (gradient[i] - linear[i]);
  return sum;
}

double DualProblem::intercept() const {
  double sum = 0;
  double free = 0;
  for (Index i = 0; i < size(); ++i) {
    if (!(*this)[i].is_free()) continue;
    sum += gradient[i];
    ++free;
  }
  if (free > 0) return -sum / free;
  const backend::Extremes ends = extremes();
  return -(ends.rising + ends.falling) / 2;
}

// Each variable adds its slope times the distance that it could still move downhill.
double DualProblem::duality_gap(double intercept) const {
  double gap = 0;
  for (Index i = 0; i < size(); ++i) {
    const double slope = gradient[i] + intercept;
    gap += slope * (beta[i] - (slope < 0 ? upper[i] : lower[i]));
  }
  return gap;
}

}  // namespace gramian::detail
