// A run of a table's lines, which one thread reads with no regard to the others.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/table.hpp"
#include "io/cells.hpp"
#include "io/csv/shape.hpp"

namespace gramian::detail {

// What the readers of all the pieces have in common.
struct TablePlan {
  const TextFile& file;
  const TableShape& shape;
  const TableLayout& layout;
  // For each feature, its place among the categories, or no_column.
  std::vector<Index> category_of = {};
  Index categories = 0;
  bool text_target = false;
  bool for_model = false;
  bool allows_holes = false;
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
  // The lines that rows take up beyond their first.
  Index continued_lines = 0;
};

// Writes the features by rows at `cells`. `text` follows `offset` lines of the file.
TablePiece read_piece(const TablePlan& plan, std::string_view text, Index offset, double* cells);

}  // namespace gramian::detail
