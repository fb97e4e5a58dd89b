// A table's rows, turned into features and targets. In each function, `schema` is null for training data.
#pragma once

#include "data/schema.hpp"
#include "data/table.hpp"
#include "io/cells.hpp"
#include "io/csv/shape.hpp"

namespace gramian::detail {

// What the options or the model tell about a table's header.
ShapeHints hints_for(const ReadOptions& options, const Schema* schema);

// Chooses the features, the target and the weights, and settles which of them hold numbers.
TableLayout find_layout(const TextFile& file, TableShape& shape, const ReadOptions& options, const Schema* schema);

// What can be judged only when all of a file's rows have been read.
struct RowCensus {
  DecimalMarks marks;
  // Those of the first row and of the last, or 0 if there is none.
  Index first_line = 0;
  Index last_line = 0;
  // The number of lines that the rows take up.
  Index lines = 0;

  void merge(const RowCensus& later);
  // Refuses, or warns of, doubtful decimal marks. For a model, it also warns of empty lines among the rows.
  void judge(const TextFile& file, char separator, bool for_model, std::vector<std::string>& warnings) const;

  static auto fields(auto& self) { return std::tie(self.marks, self.first_line, self.last_line, self.lines); }
};

struct TableRows {
  Table table;
  RowCensus census;
};

// Reads the records of a part of the file, on several threads. It throws OpenQuote if the part ends inside a cell.
TableRows read_rows(const TextFile& file, TextFile::Part part, const TableShape& shape, const TableLayout& layout,
                    const ReadOptions& options, const Schema* schema);

}  // namespace gramian::detail
