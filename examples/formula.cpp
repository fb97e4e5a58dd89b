// A formula chooses the columns, and an accumulator fits it to rows that come in chunks.
#include <gramian/gramian.hpp>
#include <iostream>
#include <string>

int main() {
  gramian::Context context;
  const std::string formula = "log(height) ~ petal + species";
  const auto [x, y] = gramian::read_data("flowers.csv", {.formula = formula});
  const auto fitted = gramian::fit(context, gramian::LeastSquares{.basis = gramian::Formula{formula}}, x, y);
  for (const std::string& term : fitted.model.terms()) std::cout << term << '\n';

  gramian::Accumulator stream({.basis = gramian::Formula{formula}});
  for (int day = 0; day < 3; ++day) {
    stream.forget(0.9);
    stream.add(context, x, y);
  }
  std::cout << stream.solve(context).summary.rows << " rows\n";
}
