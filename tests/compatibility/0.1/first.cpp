#include <gramian/gramian.hpp>
#include <iostream>

int main() {
  gramian::Context context{"auto"};
  const auto [x, y] = gramian::read_data("flowers.csv");
  const auto [model, summary] = gramian::fit(context, gramian::Svc{.kernel = gramian::Rbf{}, .cost = 10}, x, y);
  std::cout << summary.brief() << '\n';
  for (const double answer : gramian::predict(context, model, x)) std::cout << gramian::label(model, answer) << '\n';
}
