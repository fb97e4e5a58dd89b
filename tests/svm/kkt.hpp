// What makes a fitted classifier right, recomputed in float64 from the model and the data alone.
#pragma once

#include <algorithm>

#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {

struct Optimality {
  double violation = 0;
  double objective = 0;
  // The largest |Σβ| or excess over a bound, as a share of the cost.
  double infeasibility = 0;
  // How far an intercept lies outside the interval that the KKT conditions allow.
  double intercept_error = 0;
};

// Needs: the labels 0, 1, ...
inline Optimality optimality(const Model& model, const Svc& options, const Sample& sample) {
  Optimality result;
  Index output = 0;
  for (Index a = 0; a < std::ssize(model.classes()); ++a) {
    for (Index b = a + 1; b < std::ssize(model.classes()); ++b, ++output) {
      std::vector<double> beta(sample.rows);
      const auto [vectors, coefficients] = model.dual(output);
      for (Index k = 0; k < std::ssize(vectors); ++k) beta[model.support_rows()[vectors[k]]] = coefficients[k];
      double most = -HUGE_VAL;
      double least = HUGE_VAL;
      double net = 0;
      for (Index i = 0; i < sample.rows; ++i) {
        const auto label = static_cast<Index>(sample.y[i]);
        const double y = static_cast<double>(label == b) - static_cast<double>(label == a);
        const double alpha = y * beta[i];
        result.infeasibility =
            std::max({result.infeasibility, -alpha, alpha - options.cost, y == 0 ? std::abs(beta[i]) : 0});
        if (y == 0) continue;
        const double f = decision_of(model, options.kernel, output, sample.x(), i);
        if (y > 0 ? alpha < options.cost : alpha > 0) most = std::max(most, y - f);
        if (y > 0 ? alpha > 0 : alpha < options.cost) least = std::min(least, y - f);
        result.objective += (beta[i] * (f - model.intercept(output)) / 2) - alpha;
        net += beta[i];
      }
      result.violation = std::max(result.violation, most - least);
      result.intercept_error = std::max({result.intercept_error, most, -least});
      result.infeasibility = std::max(result.infeasibility, std::abs(net));
    }
  }
  result.infeasibility /= options.cost;
  return result;
}

}  // namespace gramian::test
