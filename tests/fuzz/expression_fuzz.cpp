// --feature. What compiles is run as well, in both precisions.
#include "options/formula/expression.hpp"

#include <array>

#include "fuzz.hpp"

void fuzz(std::string_view input) {
  using namespace gramian;
  test::attempt([&] {
    const std::vector steps = detail::parse_expression({"the feature", std::string(input)}).steps;
    int height = 0;
    for (const backend::Step& step : steps) {
      height += 1 - operands(step.operation);
      test::require(height >= 1 && height <= backend::most_stack);
    }
    test::require(height == 1);
    const std::array<Index, 2> starts{0, std::ssize(steps)};
    const backend::ProgramTable table{starts.data(), steps.data(), nullptr};
    backend::program_value<double>(table, 0, [](Index k) { return static_cast<double>(k); });
    backend::program_value<DoubleDouble>(table, 0, [](Index k) { return DoubleDouble{static_cast<double>(k)}; });
  });
}
