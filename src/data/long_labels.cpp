#include "data/long_labels.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

// In the order of their sizes, so that numbers which are close stand side by side.
std::vector<std::string> each_once(std::vector<std::string> texts) {
  std::ranges::sort(texts, {}, [](std::string_view text) { return std::pair{text.size(), text}; });
  texts.erase(std::ranges::unique(texts).begin(), texts.end());
  return texts;
}

void make_labels(Table& table) {
  TargetStore& y = table.y;
  std::vector<double> numbers;
  auto next_long = table.long_targets.begin();
  for (Index row = 0; row < y.values.rows(); ++row) {
    const double value = y.values(row, 0);
    if (!std::isfinite(value)) {
      numbers.push_back(hole);
      continue;
    }
    const std::string text = is_long(value)               ? *next_long++
                             : value == std::floor(value) ? fmt::to_string(static_cast<Index>(value))
                                                          : fmt::to_string(value);
    numbers.push_back(table.labels.add(text, row + 1));
  }
  y = {{std::move(numbers), y.values.rows(), 1}, y.name, true, {}, y.weights};
}

}  // namespace

Index count_long(const MatrixView& values) {
  Index count = 0;
  for (Index row = 0; row < values.rows(); ++row) count += is_long(values(row, 0)) ? 1 : 0;
  return count;
}

std::vector<std::string> long_spellings(const Table& table) { return each_once(table.long_targets); }

void keep_long_labels_apart(Table& table, std::vector<std::string> all, Index rows, const Schema* schema) {
  const auto is_whole = [](const std::string& text) {
    return text.find_first_not_of("-0123456789") == std::string::npos;
  };
  if (all.empty() || !std::ranges::all_of(all, is_whole) || table.y.text) return;
  // Long targets from an array of floats have no spellings, since they never had more digits.
  if (count_long(table.y.values) != std::ssize(table.long_targets)) return;
  if (schema != nullptr) {
    if (schema->text_classes) make_labels(table);
    return;
  }
  all = each_once(std::move(all));
  const auto same = std::ranges::adjacent_find(all, {}, parse<double>);
  if (same == all.end()) return;
  // Classes and groups repeat. Numbers that seldom do, such as times in nanoseconds, are a quantity.
  if (std::ssize(all) <= std::max(max_classes, rows / 2)) {
    make_labels(table);
  } else {
    table.x.warnings.push_back(
        fmt::format("the targets {} and {} have more digits than float64 holds, and count as equal", same[0], same[1]));
  }
}

}  // namespace gramian::detail
