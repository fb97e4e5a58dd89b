// classify TRAIN TEST: succeeds if an SVM gets nine in ten right, and an error can be caught by its type.
#include <gramian/gramian.hpp>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  gramian::Context context;
  const auto [x, y] = gramian::read_data(argv[1]);
  const auto [model, summary] = gramian::fit(context, gramian::Svc{.cost = 10}, x, y);
  const gramian::Data test = gramian::read_data(argv[2], model);
  const double accuracy = gramian::score(model, gramian::predict(context, model, test.x), test.y);
  std::cout << summary.brief() << "; accuracy " << accuracy << "; " << gramian::devices().back().description << '\n';
  try {
    gramian::Svc{.cost = 0}.check();
  } catch (const gramian::OptionError&) {
    return accuracy > 0.9 ? 0 : 1;
  }
  return 1;
}
