// Tables, for a fit and for a model, and files of targets.
#include "fuzz.hpp"

void fuzz(std::string_view input) {
  using namespace gramian;
  using namespace gramian::test;
  static const Model model =
      model_of("a,b,y\n1,u,no\n,v,yes\n3,v,no\n", {.format = Format::csv, .missing = Missing::mean});
  ReadOptions options{.format = Format::csv, .missing = missing_for(input), .threads = 1};
  if (input.size() % 7 == 0) options.header = input.size() % 2 == 0;
  if (input.size() % 11 == 0) options.weights = "1";
  if (input.size() % 13 == 0) options.encoding = input.size() % 2 == 0 ? "utf-16" : "windows-1252";
  const std::string path = as_file(input);
  attempt([&] { require(all_finite(read_data(path, options))); });
  attempt([&] { require(all_finite(read_data(path, model, options))); });
  options.target_file = path;
  attempt([&] { require(all_finite(read_data(path, options))); });
}
