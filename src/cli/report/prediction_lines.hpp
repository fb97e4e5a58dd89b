// The lines that `predict` writes: one for each row or, with --copy, a CSV table.
#pragma once

#include <fmt/format.h>

#include <gramian/data.hpp>
#include <span>
#include <string>

#include "support/files.hpp"

namespace gramian::cli {

// Gathers the lines, and passes them on in pieces that are large enough to write efficiently.
class PredictionLines {
 public:
  // It borrows `copied`. With no `write`, the lines are not wanted, and nothing is formatted. `names` are those of the
  // columns after the copied ones.
  PredictionLines(Write write, const CopiedColumns& copied, std::vector<std::string> names);

  // There is a header only if columns are copied.
  void add_header();
  // Each of these is the line of the next row that was predicted.
  void add(std::span<const double> numbers);
  void add(const std::string& label);
  void finish();

 private:
  void add_cell(std::string_view cell);
  void add_copied_cells();
  // Rows that were left out still have a line, with empty cells for their predictions.
  void add_left_out_rows();
  void end_line();

  Write write_;
  const CopiedColumns& copied_;
  std::vector<std::string> names_;
  fmt::memory_buffer text_;
  // The next of the copied rows, and of those that were left out.
  Index row_ = 0;
  std::span<const Index> left_out_ = copied_.left_out;
};

}  // namespace gramian::cli
