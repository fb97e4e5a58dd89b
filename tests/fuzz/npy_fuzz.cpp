// NumPy's arrays.
#include "fuzz.hpp"

void fuzz(std::string_view input) {
  using namespace gramian;
  using namespace gramian::test;
  ReadOptions options{.format = Format::npy, .missing = missing_for(input), .threads = 1};
  if (input.size() % 2 == 1) options.target = "2";
  if (input.size() % 5 == 1) options.weights = "1";
  attempt([&] { all_finite(read_data(as_file(input), options)); });
}
