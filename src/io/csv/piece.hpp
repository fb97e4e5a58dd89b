// A run of a table's lines, which one thread reads with no regard to the others.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/table.hpp"
#include "io/csv/shape.hpp"
#include "io/csv/table_formula.hpp"
#include "io/decimal_marks.hpp"

namespace gramian::detail {

// What the readers of all the pieces have in common.
struct TablePlan {
  const TextFile& file;
  const TableShape& shape;
  const TableLayout& layout;
  TableFormula formula;
  // For each feature, its place among the categories, or no_column.
  std::vector<Index> category_of = {};
  Index categories = 0;
  bool text_target = false;
  bool for_model = false;
  bool allows_holes = false;
  Missing missing = Missing::error;
  // Whether no column has a unit or dates, and no number stands for a hole.
  bool has_plain_numbers = true;
};

// All that a piece holds beside its features. A cell of text holds the number of its text in this piece.
struct TablePiece {
  std::vector<Index> lines;
  std::vector<double> targets;
  std::vector<double> weights;
  std::vector<DistinctTexts> levels;
  DistinctTexts labels;
  std::map<double, std::string> spellings;
  DecimalMarks marks;
  // A model's target has its own, since a fault there must not stop the prediction.
  DecimalMarks target_marks;
  std::vector<std::string> long_targets;
  // The lines that are not empty and do not start a row: comments, repeated headers, the rest of a long cell, and
  // rows that do not meet the condition.
  Index other_lines = 0;
  // The first line that repeats the header, or 0.
  Index repeated_header = 0;
};

// Writes the features by rows into `cells`. `text` follows `offset` lines of the file.
TablePiece read_piece(const TablePlan& plan, std::string_view text, Index offset, std::span<double> cells);

}  // namespace gramian::detail
