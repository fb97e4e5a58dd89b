// What the package needs to take a formula's columns from a frame.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "arrays.hpp"
#include "bindings.hpp"
#include "options/formula/outline.hpp"
#include "support/dates.hpp"

namespace gramian::python {
namespace {

nb::tuple columns_of(const std::string& formula, const std::vector<std::string>& names, bool is_whole_table) {
  const detail::FormulaColumns columns = detail::formula_columns(formula, names, is_whole_table);
  nb::list uses;
  for (const detail::ColumnUse& use : columns.terms)
    uses.append(nb::make_tuple(use.column, use.is_factor, use.kept_levels));
  return nb::make_tuple(uses, columns.left, columns.left_expression);
}

nb::tuple left_side(const std::string& formula, const Borrowing<Features>& table) {
  const Targets y = formula_data(formula, table.value).y;
  std::vector<double> values(y.size());
  for (Index row = 0; row < y.size(); ++row) values[row] = y.values()[row];
  return nb::make_tuple(Borrowing<Targets>{y}, to_numpy(std::move(values)));
}

nb::object days_of(const std::vector<std::string>& texts) {
  std::vector<double> days;
  days.reserve(texts.size());
  for (const std::string& text : texts) days.push_back(parse_date(text).value_or(NAN));
  return to_numpy(std::move(days));
}

}  // namespace

void bind_formula(nb::module_& module) {
  module.def("formula_columns", &columns_of);
  module.def("left_side", &left_side);
  module.def("days_of", &days_of);
}

}  // namespace gramian::python
