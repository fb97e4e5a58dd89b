// A formula in the notation of Wilkinson and Rogers (1973), as R has it, with its operators multiplied out.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "options/basis_families.hpp"
#include "options/formula/expression.hpp"
#include "options/formula/outline.hpp"

namespace gramian::detail {

// One of the things that ":" crosses.
struct Variable {
  enum class Form { value, factor, family };
  Form form = Form::value;
  // Only poly and the layers have more than one.
  std::vector<Expression> arguments;
  std::size_t place = 0;
  // For a family.
  Part part = {};
  // The N of factor(x, N), or 0.
  Index kept_levels = 0;
  // Whether "." stood for its column. A family of curves then takes a category as it is.
  bool is_from_dot = false;

  [[nodiscard]] bool is_layer() const {
    return form == Form::family && part.entry().construction == Construction::layer;
  }
  // Whether it needs numbers, and can make nothing of a category.
  [[nodiscard]] bool needs_numbers(const Expression& argument) const {
    return !argument.is_column() || (form == Form::family && !is_layer() && !is_from_dot);
  }
};

// Ascending positions among the variables.
using FormulaTerm = std::vector<Index>;

struct ParsedFormula {
  Source source;
  std::optional<Expression> left = {};
  // Where the ~ stands.
  std::size_t tilde = 0;
  // Those that the text names, whether or not a term has them in the end.
  std::vector<Variable> variables = {};
  // By their numbers of variables, and then as they are written.
  std::vector<FormulaTerm> terms = {};
  bool intercept = true;

  // Before any data are known. Bad text throws an OptionError.
  static ParsedFormula of(std::string_view text);
  // On a whole table, which must have every column that the right side names. "." stands for those that are neither
  // on the left nor in `set_aside`.
  static ParsedFormula on_table(std::string_view text, const ColumnNames& names, std::span<const Index> set_aside);
  // On the columns that were read for it, which are only those of its terms.
  static ParsedFormula on_features(std::string_view text, std::span<const std::string> features);

  // Those that some term has.
  [[nodiscard]] std::vector<const Variable*> used_variables() const;
  // The columns of those, in ascending order.
  [[nodiscard]] std::vector<ColumnUse> column_uses() const;
};

}  // namespace gramian::detail
