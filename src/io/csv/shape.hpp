// How a table was saved, judged from its first records.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/text_file.hpp"

namespace gramian::detail {

struct TableShape {
  char separator = ',';
  // Where the rows start, below any title and header.
  Index first_line = 0;
  // Cells to pass over at the start of each record: an empty margin, or row labels under an empty name.
  Index margin = 0;
  bool has_header = false;
  // One for each column. Those that the file does not name are x1, x2, ...
  std::vector<std::string> names;
  // Whether most of a column's cells are numbers.
  std::vector<bool> numeric;
  // Whether it has nothing but holes in those first records, so that its kind is not yet known.
  std::vector<bool> blank;
  std::vector<std::string> warnings;

  [[nodiscard]] Index width() const { return std::ssize(names); }
};

// What the caller knows beforehand.
struct ShapeHints {
  // A record that holds all of these is the header.
  std::vector<std::string> names;
  std::optional<bool> header = {};
  // With a model to match, a column of empty cells is a missing feature, and no margin.
  bool for_model = false;
};

TableShape find_shape(const TextFile& file, const ShapeHints& hints);

// Reads on, to tell whether those of `columns` that start blank hold numbers or words.
void judge_late_columns(const TextFile& file, std::vector<Index> columns, TableShape& shape);

}  // namespace gramian::detail
