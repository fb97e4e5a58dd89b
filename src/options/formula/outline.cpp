#include "options/formula/outline.hpp"

#include <algorithm>

#include "options/formula/formula.hpp"
#include "support/text.hpp"

namespace gramian::detail {

FormulaColumns formula_columns(std::string_view formula, std::span<const std::string> names, bool is_whole_table) {
  const ParsedFormula parsed = is_whole_table ? ParsedFormula::on_table(formula, ColumnNames(names), {})
                                              : ParsedFormula::on_features(formula, names);
  FormulaColumns columns{parsed.column_uses()};
  if (!parsed.left || parsed.left->first_unknown() != nullptr) return columns;
  for (const Reference& reference : parsed.left->references) columns.left.push_back(reference.column.value_or(0));
  if (!parsed.left->is_column()) columns.left_expression = parsed.left->text;
  return columns;
}

std::vector<Part> families_of(const Basis& basis) {
  if (basis.formula.empty()) return parse_parts(basis.parts);
  const ParsedFormula formula = ParsedFormula::of(basis.formula);
  std::vector<Part> parts;
  for (const Variable* variable : formula.used_variables()) {
    if (variable->form == Variable::Form::family) parts.push_back(variable->part);
  }
  return parts;
}

KernelUse kernel_use_of(const Basis& basis) {
  KernelUse most = KernelUse::none;
  for (const Part& part : families_of(basis)) most = std::max(most, part.entry().kernel_use);
  return most;
}

bool drops_intercept(const Basis& basis) {
  return !basis.formula.empty() && !ParsedFormula::of(basis.formula).intercept;
}

std::string with_target_as_term(std::string_view formula) {
  const ParsedFormula parsed = ParsedFormula::of(formula);
  if (!parsed.left) return std::string(formula);
  return fmt::format("{} + I({})", formula.substr(parsed.tilde), parsed.left->text);
}

}  // namespace gramian::detail
