// The maximal-margin hyperplane bisects the shortest segment between the classes' convex hulls.
#include <array>
#include <cmath>
#include <cstdio>
#include <gramian/gramian.hpp>

int main() {
  gramian::Context context;
  const auto [x, y] = gramian::read_data("clouds.csv");
  const auto [model, summary] = gramian::fit(context, gramian::HardMargin{.tol = 1e-6}, x, y);

  const auto& a = summary.closest_points[0];
  const auto& b = summary.closest_points[1];
  const double length = std::hypot(b[0] - a[0], b[1] - a[1]);
  std::printf("half the segment %.3f, margin %.3f\n", length / 2, summary.margin.value_or(0));

  const std::array middle{(a[0] + b[0]) / 2, (a[1] + b[1]) / 2};
  gramian::RowPredictor predictor(model);
  std::printf("|f| at its middle %.3f\n", std::abs(predictor.decision_values(middle)[0]));

  const auto w = model.coefficients();
  const double cosine = (w[0] * (b[0] - a[0]) + w[1] * (b[1] - a[1])) / (std::hypot(w[0], w[1]) * length);
  std::printf("cosine of its angle with w %.3f\n", cosine);
}
