// Cross-validation picks the cost: too low a one ignores the rows, and too high a one follows their noise.
#include <cstdio>
#include <gramian/gramian.hpp>

int main() {
  gramian::Context context;
  const auto [x, y] = gramian::read_data("moons.csv");
  const gramian::Search search{.cost = {0.01, 0.1, 1, 10, 100, 1000, 10000}};
  const gramian::Tuning tuning =
      gramian::tune(context, gramian::Svc{.kernel = gramian::Rbf{.gamma = 2.0}}, search, x, y);

  for (const gramian::Trial& trial : tuning.results) {
    std::printf("cost %-6g accuracy %.3f ± %.3f\n", std::get<double>(trial.options.at("cost")), trial.score,
                trial.spread);
  }
  // tuning.model has this cost, and is fitted to all the rows.
  std::printf("the best cost is %g\n", std::get<gramian::Svc>(tuning.best_options).cost);
}
