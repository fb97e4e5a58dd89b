// Targets or weights in a file of their own.
#include <algorithm>

#include "data/csv_records.hpp"
#include "data/readers.hpp"
#include "support/files.hpp"

namespace gramian::detail {
namespace {

struct Line {
  Index number;
  std::string text;
};

TargetStore read_lines(const TextFile& file, ColumnRole role, Index rows) {
  std::vector<Line> lines;
  // A semicolon, since a comma may be a decimal mark.
  for_each_record(file, ';', [&](Index line, std::span<const std::string_view> cells) {
    if (!std::ranges::all_of(cells.subspan(1), &std::string_view::empty))
      file.fail_at(line, "a line must hold one value");
    lines.push_back({line, std::string(cells[0])});
    return true;
  });
  const auto is_number = [](const Line& line) { return cell_number(line.text).has_value(); };
  const auto repeats_first = [&](const Line& line) { return line.text == lines[0].text; };
  if (std::ssize(lines) == rows + 1 && !is_number(lines[0]) && std::ranges::count_if(lines, repeats_first) == 1) {
    lines.erase(lines.begin());  // a header
  }
  const bool text = role == ColumnRole::targets && 2 * std::ranges::count_if(lines, is_number) < std::ssize(lines);
  TargetBuilder values;
  DecimalMarks marks;
  for (const auto& [line, cell] : lines) {
    if (is_missing(cell)) file.fail_at(line, "there is no value");
    if (text) {
      if (values.add_label(cell)) require_plain_text(file, line, "label", cell);
      continue;
    }
    const std::optional<double> value = cell_number(cell);
    if (!value) file.fail_at(line, "{} is not a finite number", quote(cell));
    if (role == ColumnRole::weights && *value < 0) file.fail_at(line, "the weight {} is negative", cell);
    marks.see(line, cell);
    values.add_number(*value, cell);
  }
  std::vector<std::string> no_warnings;
  marks.judge(file, ',', no_warnings);
  return std::move(values).finish();
}

}  // namespace

TargetStore read_column(const std::filesystem::path& path, ColumnRole role, Index rows) {
  const std::string_view noun = role == ColumnRole::targets ? "target" : "weight";
  const bool is_array = lower_case(path.extension().string()) == ".npy";
  TargetStore column = is_array ? TargetStore{map_npy(path)} : read_lines(TextFile(path), role, rows);
  if (column.values.columns() != 1) {
    fail("{}: the {}s must be one column, and it has {}", file_name(path), noun, column.values.columns());
  }
  if (column.values.rows() != rows) {
    fail("{}: it has {}, and the data have {}", file_name(path), counted(column.values.rows(), noun),
         counted(rows, "row"));
  }
  return column;
}

}  // namespace gramian::detail
