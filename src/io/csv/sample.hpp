// A table's first records, cut by the separator that suits them best, with comments and any long preamble left out.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "io/csv/shape.hpp"

namespace gramian::detail {

struct Record {
  Index line;
  // Without the empty ones at the end.
  std::vector<std::string> cells;
  // How many cells it has with those, and how many of them are numbers.
  Index all_cells;
  Index numbers;

  [[nodiscard]] Index size() const { return std::ssize(cells); }
  [[nodiscard]] Index filled() const { return size() - std::ranges::count(cells, ""); }
};

struct TableSample {
  char separator;
  std::vector<Record> records = {};
  // The commonest size of a record, and how many have it.
  Index width = 0;
  Index votes = 0;
  std::vector<std::string> warnings = {};
};

TableSample sample_table(const TextFile& file, const ShapeHints& hints);

// Whether there are names, and the record has a cell for each.
bool holds_all(const Record& record, const std::vector<std::string>& names);

}  // namespace gramian::detail
