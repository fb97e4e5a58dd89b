// Searches for a cost, fits it again, and asks how the fit ended and how well the model does.
#include <gramian/gramian.hpp>
#include <iostream>

int main() {
  gramian::Context context;
  const auto [x, y] = gramian::read_data("moons.csv");
  const gramian::Svc options{.kernel = gramian::Rbf{.gamma = 2}};
  const gramian::Tuning tuning = gramian::tune(context, options, {.cost = {1, 10}}, x, y);
  const auto [model, summary] = gramian::fit(context, tuning.best_options, x, y);
  if (summary.stop_reason == gramian::StopReason::max_seconds) std::cout << "it ran out of time\n";

  const gramian::Scores scores = gramian::scores(model, gramian::predict(context, model, x), y);
  std::cout << model.target() << ": accuracy " << scores.accuracy << ", F1 " << scores.f1 << '\n';
}
