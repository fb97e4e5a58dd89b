// How a table was saved, judged from its first records.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/csv/records.hpp"
#include "io/text_file.hpp"

namespace gramian::detail {

struct TableShape {
  Dialect dialect;
  // The point or the comma, if it groups thousands. That is known only once the rows have been read.
  char thousands = 0;
  // Where the rows start, below any title and header.
  Index first_line = 0;
  // Cells to pass over at the start of each record: an empty margin, or row labels under an empty name.
  Index margin = 0;
  bool has_header = false;
  // The header's cells as they are written, by which it is known if it comes again.
  std::vector<std::string> header;
  // One for each column. Those that the file does not name are x1, x2, ...
  std::vector<std::string> names;
  // Whether most of a column's cells are numbers.
  std::vector<bool> numeric;
  // Whether most of them are dates.
  std::vector<bool> dates;
  // The currency or the "%" that its numbers are written with, if any.
  std::vector<std::string> units;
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
  // Whether a table of one column would make sense, so that spaces need not part columns.
  bool one_column_will_do = false;
};

TableShape find_shape(const TextFile& file, const ShapeHints& hints);

// Reads on, to tell whether those of `columns` that start blank hold numbers or words.
void judge_late_columns(const TextFile& file, std::vector<Index> columns, TableShape& shape);

}  // namespace gramian::detail
