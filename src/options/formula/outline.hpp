// What the options, the readers, the program and the Python package need to know of a formula. A malformed one throws
// an OptionError.
#pragma once

#include <cstddef>
#include <gramian/basis.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "options/basis_families.hpp"

namespace gramian::detail {

// What the terms make of a column.
struct ColumnUse {
  Index column = 0;
  // Whether it only ever stands alone in factor(), so that it is a category even if it holds numbers.
  bool is_factor = false;
  // If each of those pools its rarer levels, the most that any keeps. Otherwise 0.
  Index kept_levels = 0;
  // A place in the formula that needs it to hold numbers, if there is one.
  std::optional<std::size_t> as_number = {};

  // Whether a level that the fit never saw simply joins the pool.
  [[nodiscard]] bool pools(Index levels) const { return kept_levels > 0 && levels > kept_levels; }
};

struct FormulaColumns {
  // Those of the terms, in ascending order.
  std::vector<ColumnUse> terms;
  // Those of the left side. It is empty if there is none, or if the table lacks one of them.
  std::vector<Index> left = {};
  // The left side's text, if it is more than a column.
  std::string left_expression = {};
};

// It throws an Error if the terms need a column that is not among `names`. A whole table must also have those
// that the formula takes away.
FormulaColumns formula_columns(std::string_view formula, std::span<const std::string> names,
                               bool is_whole_table = false);

// The families of a basis's formula or, if it has none, of its parts.
std::vector<Part> families_of(const Basis& basis);
// The most that any of those takes from the basis's kernel.
KernelUse kernel_use_of(const Basis& basis);

// Whether the basis has a formula with "- 1".
bool drops_intercept(const Basis& basis);

// The same options, without an intercept if their formula says so.
template <class Options>
Options with_formulas_intercept(Options options) {
  if constexpr (requires { options.intercept; })
    options.intercept = options.intercept && !drops_intercept(options.basis);
  return options;
}

// A formula with no left side that reads the same columns, and so keeps the same rows.
std::string with_target_as_term(std::string_view formula);

}  // namespace gramian::detail
