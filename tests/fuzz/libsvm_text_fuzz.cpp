// LIBSVM text, for a fit and for a model.
#include "fuzz.hpp"

void fuzz(std::string_view input) {
  using namespace gramian;
  using namespace gramian::test;
  const ReadOptions options{.format = Format::libsvm, .missing = missing_for(input), .threads = 1};
  static const Model model = model_of("1 1:1 3:1\n-1 2:1\n", options);
  const std::string path = as_file(input);
  attempt([&] { require(all_finite(read_data(path, options))); });
  attempt([&] { predict(cpu(), model, read_data(path, model, options).x); });
}
