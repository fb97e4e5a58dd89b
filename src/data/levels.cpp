#include "data/levels.hpp"

#include <algorithm>

#include "common/rows.hpp"
#include "data/csv_records.hpp"

namespace gramian::detail {
namespace {

constexpr Index most_levels = 1000;

// "12 kg", "$5", "2024-01-31"
bool looks_numeric(const std::string& level) {
  const auto digit = std::ranges::find_if(level, [](char c) { return c >= '0' && c <= '9'; });
  return digit != level.end() &&
         std::none_of(level.begin(), digit, [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; });
}

void judge(FeatureStore& x, Index column, const std::vector<std::string>& levels, Index rows) {
  const Index count = std::ssize(levels);
  const bool numeric = 2 * std::ranges::count_if(levels, looks_numeric) > count;
  const std::string_view advice =
      "if it holds quantities or dates, write them as plain numbers, with no unit or thousands mark";
  if (count > most_levels || (2 * count > rows && count > (numeric ? 1 : 10))) {
    fail("{}:{}: column {} has {} different texts in {}, such as {}, which is too many for a category; {}use --drop",
         x.file, x.lines[0], quote(x.names[column]), count, counted(rows, "row"), quote(levels[0]),
         numeric ? fmt::format("{}, or ", advice) : "");
  }
  if (numeric) {
    x.warnings.push_back(fmt::format("{}: column {} is read as a category, with levels such as {}; {}", x.file,
                                     quote(x.names[column]), quote(levels[0]), advice));
  }
}

}  // namespace

LevelCoder::LevelCoder(const TextFile& file, std::string column, std::span<const std::string> known,
                       std::vector<std::string>& warnings)
    : file_(file),
      column_(std::move(column)),
      closed_(!known.empty()),
      warnings_(warnings),
      levels_(known.begin(), known.end()) {
  for (Index k = 0; k < std::ssize(known); ++k) {
    by_spelling_.emplace(known[k], k);
    by_lower_case_.emplace(lower_case(known[k]), k);
  }
}

Index LevelCoder::code(Index line, std::string_view cell) {
  const auto [spelled, new_spelling] = by_spelling_.try_emplace(std::string(cell));
  if (!new_spelling) return spelled->second;
  require_plain_text(file_, line, "category", cell);
  const auto [level, new_level] = by_lower_case_.try_emplace(lower_case(cell), std::ssize(levels_));
  if (new_level && closed_) {
    file_.fail_at(line, "column {} holds {}, which the fit never saw; it saw {}", quote(column_), quote(cell),
                  listed(levels_));
  }
  if (new_level) levels_.emplace_back(cell);
  // Once for a column is enough.
  if (!new_level && !closed_ && by_spelling_.size() == levels_.size() + 1) {
    warnings_.push_back(file_.at(line, "{} and {} in column {} differ only in case, and are one category",
                                 quote(levels_[level->second]), quote(cell), quote(column_)));
  }
  return spelled->second = level->second;
}

void settle_levels(FeatureStore& x, const MatrixView& weights) {
  if (x.categories.empty()) return;
  const Index rows = x.values.rows();
  const Index columns = x.values.columns();
  std::vector<double> values(rows * columns);
  for (Index row = 0; row < rows; ++row) copy_row(x.values, row, &values[row * columns]);
  for (auto& [column, levels] : x.categories) {
    std::map<std::string, Index> present;
    std::vector<bool> seen(levels.size());
    for (Index row = 0; row < rows; ++row) {
      const auto code = static_cast<Index>(x.values(row, column));
      if (seen[code] || (weights.columns() > 0 && weights(row, 0) == 0)) continue;
      seen[code] = true;
      present.emplace(lower_case(levels[code]), code);
    }
    if (present.empty()) continue;  // the fit refuses weights that are all 0
    std::vector<double> new_code(levels.size());
    std::vector<std::string> sorted;
    for (const auto& [key, code] : present) {
      new_code[code] = static_cast<double>(sorted.size());
      sorted.push_back(levels[code]);
    }
    for (Index k = column; k < rows * columns; k += columns) values[k] = new_code[static_cast<Index>(values[k])];
    levels = std::move(sorted);
    // Weighted rows may each stand for many, as in a table of counts.
    judge(x, column, levels, weights.columns() > 0 ? std::max(rows, 2 * std::ssize(levels)) : rows);
  }
  x.values = {std::move(values), rows, columns};
}

}  // namespace gramian::detail
