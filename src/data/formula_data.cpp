// The public formula_data.
#include <cmath>
#include <gramian/data.hpp>

#include "data/expression_plan.hpp"
#include "options/formula/formula.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

using detail::FeatureStore;

detail::TargetStore left_side_in(const FeatureStore& table, const detail::Expression& left,
                                 const detail::Source& source) {
  const Index column = left.is_column() ? left.references[0].column.value_or(0) : detail::no_column;
  const auto category = table.categories.find(column);
  const bool has_labels = category != table.categories.end();
  const backend::BasisPlan plan = plan_of(left, source, has_labels ? detail::Categories{} : table.categories);
  detail::TargetBuilder targets;
  for (Index row = 0; row < table.values.rows(); ++row) {
    const auto value = backend::program_value<double>(plan.program_table(), 0, [&](Index k) {
      return input_value(plan.inputs[k], table.values(row, plan.inputs[k].column));
    });
    if (!std::isfinite(value)) fail("{}: the target {} is {}", table.place(row), quote(left.text), value);
    if (!has_labels) {
      targets.add_number(value, fmt::to_string(value));
      continue;
    }
    if (value < 0 || value >= static_cast<double>(category->second.size()) || value != std::floor(value))
      fail("{}: the target {} is {}, which is not the code of a level", table.place(row), quote(left.text), value);
    targets.add_label(category->second[static_cast<Index>(value)]);
  }
  return std::move(targets).finish(left.is_column() ? table.names[column] : left.text);
}

}  // namespace

Data formula_data(const std::string& formula, const Features& table) {
  const MatrixView values = table.values();
  const FeatureStore& whole = detail::DataAccess::store(table);
  if (whole.names.empty()) fail<OptionError>("a formula finds its columns by name, and the table has no names");
  const detail::ColumnNames names(whole.names);
  const auto parsed = detail::ParsedFormula::on_table(formula, names, {});
  if (parsed.left) parsed.left->require_known(parsed.source, names);

  const std::vector uses = parsed.column_uses();
  double* cells = nullptr;
  FeatureStore x{detail::Numbers::zeros(values.rows(), std::ssize(uses), cells), {}, true};
  for (const detail::ColumnUse& use : uses) {
    if (whole.categories.contains(use.column)) x.categories[std::ssize(x.names)] = whole.categories.at(use.column);
    x.names.push_back(whole.names[use.column]);
  }
  for (Index row = 0; row < values.rows(); ++row) {
    for (const detail::ColumnUse& use : uses) *cells++ = values(row, use.column);
  }
  return {detail::DataAccess::adopt(std::move(x)),
          parsed.left ? detail::DataAccess::adopt(left_side_in(whole, *parsed.left, parsed.source)) : Targets()};
}

}  // namespace gramian
