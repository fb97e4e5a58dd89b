// What a formula, and the condition of ReadOptions::where, ask of a table's reader. `schema` is null for training data.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "data/schema.hpp"
#include "io/csv/shape.hpp"

namespace gramian::detail {

// An expression in the cells of a row.
struct RowExpression {
  struct Cell {
    Index column;
    // If there is one, the cell counts as 1 where it has this folded text, and as 0 elsewhere.
    std::optional<std::string> text;
  };

  std::string text;
  std::vector<Cell> cells;
  std::vector<backend::Step> steps = {};

  // From a number for each of `cells`.
  [[nodiscard]] double value(std::span<const double> numbers) const;
};

struct TableFormula {
  // For each of the file's columns, whether its numbers are dates.
  std::vector<bool> is_date;
  // Places among the features: the columns of factor(), which are categories whatever they hold, and those of them
  // whose levels are numbers.
  std::vector<Index> factors = {};
  std::vector<Index> numbered = {};
  // A left side that is more than a column, if the table has its columns.
  std::optional<RowExpression> target = {};
  std::optional<RowExpression> condition = {};

  // It refuses a column of words where numbers are needed.
  static TableFormula of(std::string_view file, const TableShape& shape, const TableLayout& layout,
                         const ReadOptions& options, const Schema* schema);
};

// The columns that the options' formula names, by which the header is known.
std::vector<std::string> names_in_formulas(const ReadOptions& options);

// The columns that the target's expression and the condition read.
std::vector<Index> columns_of_expressions(const TableShape& shape, const ReadOptions& options, const Schema* schema);

// "4", "4.0" and "04" are one level of a factor of numbers. Any other text is returned as it is.
std::string number_as_level(const std::string& text);

}  // namespace gramian::detail
