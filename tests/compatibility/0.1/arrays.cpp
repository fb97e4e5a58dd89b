// Fits a parabola to the caller's own arrays, keeps the model in memory, and answers one row at a time.
#include <array>
#include <gramian/gramian.hpp>
#include <iostream>

int main() {
  const std::array<float, 5> x{-2, -1, 0, 1, 2};
  const std::array<float, 5> y{5, 2, 1, 2, 5};
  gramian::Context context{"cpu", {.threads = 1}};
  const auto fit =
      gramian::fit(context, gramian::LeastSquares{.basis = "poly:2"}, gramian::MatrixView::by_rows(x.data(), 5, 1), y);

  const auto model = gramian::Model::from_bytes(fit.model.to_bytes());
  std::cout << model.terms()[1] << " has the coefficient " << model.coefficients()[1] << '\n';

  gramian::RowPredictor predictor(model);
  std::cout << "f(3) = " << predictor.predict(std::array{3.0}) << '\n';
}
