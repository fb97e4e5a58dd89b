#include "io/csv/table_formula.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/table.hpp"
#include "io/columns.hpp"
#include "options/formula/formula.hpp"
#include "support/dates.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

using backend::Operation;

struct Sourced {
  Source source;
  Expression expression;
};

std::optional<Sourced> condition_of(const ReadOptions& options, const ColumnNames& names) {
  if (options.where.empty()) return std::nullopt;
  Sourced condition{{"the condition", options.where}, {}};
  condition.expression = parse_expression(condition.source);
  condition.expression.look_up(names);
  condition.expression.require_known(condition.source, names);
  return condition;
}

std::optional<Sourced> computed_target_of(const TableShape& shape, const ReadOptions& options, const Schema* schema,
                                          const ColumnNames& names) {
  const std::string& text = schema != nullptr ? schema->formula : options.formula;
  if (text.empty() || !options.target_file.empty()) return std::nullopt;
  // With no header, x1, x2, ... are the model's only in a table as wide as its own, which counts the target too.
  if (schema != nullptr &&
      (!schema->layout.scores_target || (!shape.has_header && shape.width() + 1 != schema->layout.width)))
    return std::nullopt;
  ParsedFormula formula = ParsedFormula::of(text);
  if (!formula.left || formula.left->is_column()) return std::nullopt;
  formula.left->look_up(names);
  if (formula.left->first_unknown() != nullptr) return std::nullopt;
  return Sourced{std::move(formula.source), std::move(*formula.left)};
}

void require_numbers(std::string_view file, const TableShape& shape, Index column, const Source& source,
                     std::size_t place) {
  if (shape.numeric[column] || shape.dates[column]) return;
  throw Error(source.point_at(
      place,
      fmt::format("column {} of {} holds text, and this takes numbers, or dates as ISO 8601 writes them, such as "
                  "2024-05-18 17:30",
                  quote(shape.names[column]), file)));
}

// A number such as 20240518, or 1730 for a time of day, would quietly be taken for so many days.
void require_dates(std::string_view file, const TableShape& shape, const Expression& expression, const Source& source) {
  for (std::size_t k = 1; k < expression.steps.size(); ++k) {
    const Operation operation = expression.steps[k].operation;
    const backend::Step& before = expression.steps[k - 1];
    if (operation < Operation::year || operation > Operation::hour || before.operation != Operation::input) continue;
    const Reference& reference = expression.references[before.index];
    const Index column = reference.column.value_or(0);
    if (shape.dates[column] || !shape.numeric[column]) continue;
    throw Error(source.point_at(
        reference.place, fmt::format("column {} of {} holds numbers, and this takes dates, such as 2024-05-18 17:30",
                                     quote(shape.names[column]), file)));
  }
}

// A model can predict without its target, so a fault there is left for the rows to show.
RowExpression bind_to_cells(std::string_view file, const TableShape& shape, const Sourced& given, bool is_checked,
                            std::vector<bool>& is_date) {
  if (is_checked) require_dates(file, shape, given.expression, given.source);
  RowExpression result{given.expression.text, {}};
  result.steps = given.expression.bound([&](const Reference& reference) -> std::vector<backend::Step> {
    const Index column = reference.column.value_or(0);
    const backend::Step input{Operation::input, std::ssize(result.cells)};
    const std::optional days = reference.text && shape.dates[column] ? parse_date(*reference.text) : std::nullopt;
    if (reference.text && !days) {
      result.cells.push_back({column, folded(*reference.text)});
      return {input};
    }
    if (is_checked) require_numbers(file, shape, column, given.source, reference.place);
    result.cells.push_back({column, std::nullopt});
    is_date[column] = is_date[column] || shape.dates[column];
    if (days) return {input, {Operation::number, 0, *days}, {Operation::equal}};
    return {input};
  });
  return result;
}

void judge_features(std::string_view file, const TableShape& shape, const TableLayout& layout,
                    const ReadOptions& options, TableFormula& result) {
  const ParsedFormula formula = formula_on({file, shape.names}, options);
  for (const Variable* variable : formula.used_variables()) {
    for (const Expression& argument : variable->arguments) require_dates(file, shape, argument, formula.source);
  }
  for (const ColumnUse& use : formula.column_uses()) {
    const Index feature = std::ranges::lower_bound(layout.features, use.column) - layout.features.begin();
    if (use.column == layout.target) continue;
    if (use.as_number) require_numbers(file, shape, use.column, formula.source, *use.as_number);
    result.is_date[use.column] = shape.dates[use.column] && !use.is_factor;
    if (use.is_factor) result.factors.push_back(feature);
    if (use.is_factor && shape.numeric[use.column]) result.numbered.push_back(feature);
  }
}

// A model that was fitted to arrays does not know which of its numbers were dates, so the file must show it.
void follow_model(const TableShape& shape, const TableLayout& layout, const Schema& schema, TableFormula& result) {
  result.numbered = schema.layout.numbered;
  for (Index k = 0; k < std::ssize(layout.features) && !schema.formula.empty(); ++k) {
    const Index column = layout.features[k];
    result.is_date[column] = shape.dates[column] && !schema.categories.contains(k);
  }
  for (const Index k : schema.layout.dates) result.is_date[layout.features[k]] = true;
}

}  // namespace

double RowExpression::value(std::span<const double> numbers) const {
  const std::array<Index, 2> starts{0, std::ssize(steps)};
  return backend::program_value<double>({starts.data(), steps.data(), nullptr}, 0, [&](Index k) { return numbers[k]; });
}

TableFormula TableFormula::of(std::string_view file, const TableShape& shape, const TableLayout& layout,
                              const ReadOptions& options, const Schema* schema) {
  TableFormula result{std::vector<bool>(shape.width())};
  if (schema != nullptr) follow_model(shape, layout, *schema, result);
  if (!options.formula.empty()) judge_features(file, shape, layout, options, result);
  const ColumnNames names(shape.names);
  // A column that has the expression's own text for its name is the target already.
  if (const std::optional target = computed_target_of(shape, options, schema, names);
      target && layout.target == no_column)
    result.target = bind_to_cells(file, shape, *target, schema == nullptr, result.is_date);
  if (const std::optional condition = condition_of(options, names))
    result.condition = bind_to_cells(file, shape, *condition, true, result.is_date);
  return result;
}

std::vector<std::string> names_in_formulas(const ReadOptions& options) {
  if (options.formula.empty()) return {};
  const ParsedFormula formula = ParsedFormula::of(options.formula);
  std::vector<std::string> names;
  const auto add = [&](const Expression& expression) {
    for (const Reference& reference : expression.references) {
      const std::string name = lower_case(reference.name);
      if (name != "." && name != "pi" && name != "e") names.push_back(reference.name);
    }
  };
  if (formula.left) add(*formula.left);
  for (const Variable& variable : formula.variables) std::ranges::for_each(variable.arguments, add);
  return names;
}

std::vector<Index> columns_of_expressions(const TableShape& shape, const ReadOptions& options, const Schema* schema) {
  const ColumnNames names(shape.names);
  std::vector<Index> columns;
  for (const std::optional<Sourced>& each :
       {computed_target_of(shape, options, schema, names), condition_of(options, names)}) {
    if (!each) continue;
    for (const Reference& reference : each->expression.references) columns.push_back(reference.column.value_or(0));
  }
  return columns;
}

std::string number_as_level(const std::string& text) {
  if (const std::optional whole = parse<Index>(text)) return fmt::to_string(*whole);
  const std::optional number = parse<double>(text);
  return number && std::isfinite(*number) && !is_long(*number) ? fmt::to_string(*number + 0.0) : text;
}

}  // namespace gramian::detail
