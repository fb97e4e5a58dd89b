// A line cannot fit y = x², and the basis function x² fits it exactly.
#include <cstdio>
#include <gramian/gramian.hpp>

int main() {
  gramian::Context context;
  const auto [x, y] = gramian::read_data("parabola.csv");

  const auto line = gramian::fit(context, gramian::LeastSquares{}, x, y);
  std::printf("line: rss %.3f\n", line.summary.rss);

  const auto curve = gramian::fit(context, gramian::LeastSquares{.basis = {"none", {"x^2"}}}, x, y);
  std::printf("with x^2: rss %.3f, coefficient %.3f\n", curve.summary.rss, curve.model.coefficients()[0]);
}
