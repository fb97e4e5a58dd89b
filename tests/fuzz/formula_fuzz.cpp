// --formula and --where. What parses goes on to a table, a fit, the model's file and a prediction.
#include "options/formula/formula.hpp"

#include "basis/specification.hpp"
#include "fuzz.hpp"

void fuzz(std::string_view input) {
  using namespace gramian;
  using namespace gramian::test;
  constexpr std::string_view table =
      "a,b,c,t,y\n1,2,u,2024-01-31,1\n2,0,v,2024-02-29 12:00,2\n4,-1,u,2025-01-01,5\n3,2,w,1969-12-31,3\n";
  // More terms than this find nothing new, and take long.
  constexpr double most_terms = 200;
  const std::string path = as_file(table);
  const std::string text(input);
  attempt([&] {
    require(all_finite(read_data(path, {.format = Format::csv, .threads = 1, .formula = "y ~ a", .where = text})));
  });
  attempt([&] {
    detail::ParsedFormula::of(text);
    const Data data = read_data(path, {.format = Format::csv, .threads = 1, .formula = text});
    require(all_finite(data));
    const LeastSquares options{.basis = Formula{text},
                               .scale = static_cast<Scale>(input.size() % 3),
                               .ridge = static_cast<double>(input.size() % 2)};
    const auto schema = detail::Schema::of(detail::DataAccess::store(data.x), detail::DataAccess::store(data.y));
    if (detail::count_terms(options.basis, schema) > most_terms) return;
    const Model model = fit(cpu(), options, data.x, data.y).model;
    // A model that was fitted must load, and must predict its own rows.
    try {
      const Model loaded = Model::from_bytes(model.to_bytes());
      predict(cpu(), loaded, read_data(path, loaded, {.format = Format::csv, .threads = 1}).x);
    } catch (const Error& error) {
      require(std::string_view(error.what()).find("overflows") != std::string_view::npos);
    }
  });
}
