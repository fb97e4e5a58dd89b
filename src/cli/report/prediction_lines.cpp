#include "cli/report/prediction_lines.hpp"

#include <utility>

#include "support/text.hpp"

namespace gramian::cli {

PredictionLines::PredictionLines(Write write, const CopiedColumns& copied, std::vector<std::string> names)
    : write_(std::move(write)), copied_(copied), names_(std::move(names)) {}

void PredictionLines::add_header() {
  if (!write_ || copied_.names.empty()) return;
  std::vector all = copied_.names;
  all.insert(all.end(), names_.begin(), names_.end());
  for (const std::string& name : all) {
    if (&name != all.data()) text_.push_back(',');
    add_cell(name);
  }
  end_line();
}

void PredictionLines::add(std::span<const double> numbers) {
  if (!write_) return;
  add_left_out_rows();
  add_copied_cells();
  for (const double& number : numbers) {
    if (&number != numbers.data()) text_.push_back(',');
    fmt::format_to(fmt::appender(text_), "{}", number);
  }
  end_line();
}

void PredictionLines::add(const std::string& label) {
  if (!write_) return;
  add_left_out_rows();
  add_copied_cells();
  copied_.names.empty() ? text_.append(label) : add_cell(label);
  end_line();
}

void PredictionLines::finish() {
  if (!write_) return;
  add_left_out_rows();
  write_({text_.data(), text_.size()});
  text_.clear();
}

// As in RFC 4180.
void PredictionLines::add_cell(std::string_view cell) {
  if (cell.find_first_of(",\"\r\n") == std::string_view::npos && trim(cell) == cell) return text_.append(cell);
  std::string doubled(cell);
  replace_all(doubled, "\"", "\"\"");
  fmt::format_to(std::back_inserter(text_), "\"{}\"", doubled);
}

void PredictionLines::add_copied_cells() {
  for (Index c = 0; c < std::ssize(copied_.names); ++c) {
    add_cell(copied_.cell(row_, c));
    text_.push_back(',');
  }
  ++row_;
}

void PredictionLines::add_left_out_rows() {
  for (; !left_out_.empty() && left_out_[0] == row_; left_out_ = left_out_.subspan(1)) {
    add_copied_cells();
    text_.append(std::string(names_.size() - 1, ','));
    end_line();
  }
}

void PredictionLines::end_line() {
  constexpr std::size_t piece = 1 << 16;
  text_.push_back('\n');
  if (text_.size() < piece) return;
  write_({text_.data(), text_.size()});
  text_.clear();
}

}  // namespace gramian::cli
