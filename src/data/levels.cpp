#include "data/levels.hpp"

#include <algorithm>
#include <utility>

#include "io/cells.hpp"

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

const std::string* LookAlikes::add(const std::string& text) {
  std::u32string letters = folded(text);
  while (letters.size() > 1 && letters.ends_with(U'.')) letters.pop_back();
  if (const auto [other, is_new] = by_letters_.try_emplace(letters, text); !is_new) return &other->second;

  constexpr char32_t accented = 0x80;
  std::u32string outline;
  bool has_marks = false;
  for (const char32_t c : letters) {
    const bool is_mark = !outline.empty() && c >= 0x300 && c < 0x370;
    if (is_mark) outline.pop_back();
    outline += std::min(c, accented);
    has_marks |= is_mark;
  }
  if (outline.find(accented) == std::u32string::npos) return nullptr;
  (has_marks ? decomposed_ : composed_).try_emplace(outline, text);
  const auto& others = has_marks ? composed_ : decomposed_;
  const auto other = others.find(outline);
  return other == others.end() ? nullptr : &other->second;
}

LevelCoder::LevelCoder(const TextFile& file, std::string column, std::span<const std::string> known,
                       std::vector<std::string>& warnings)
    : file_(file),
      column_(std::move(column)),
      closed_(!known.empty()),
      warnings_(warnings),
      levels_(known.begin(), known.end()) {
  for (Index k = 0; k < std::ssize(known); ++k) {
    by_spelling_.emplace(known[k], k);
    by_folded_.emplace(folded(known[k]), k);
  }
}

Index LevelCoder::code(Index line, std::string_view cell) {
  const auto [spelled, new_spelling] = by_spelling_.try_emplace(std::string(cell));
  if (!new_spelling) return spelled->second;
  require_plain_text(file_, line, "category", cell);
  const auto [level, new_level] = by_folded_.try_emplace(folded(cell), std::ssize(levels_));
  if (new_level && closed_) {
    file_.fail_at(line, "column {} holds {}, which the fit never saw; it saw {}", quote(column_), quote(cell),
                  listed(levels_));
  }
  // One warning of each kind is enough for a column.
  const std::string plain = with_plain_spaces(cell);
  if (new_level) {
    levels_.push_back(plain);
    const std::string* other = std::ssize(levels_) <= most_levels ? look_alikes_.add(plain) : nullptr;
    if (other != nullptr && !std::exchange(met_look_alike_, true)) {
      warnings_.push_back(file_.at(line, "{} and {} in column {} look alike, and are two categories", quote(*other),
                                   quote(plain), quote(column_)));
    }
  } else if (!closed_ && plain != levels_[level->second] && !std::exchange(met_other_spelling_, true)) {
    warnings_.push_back(file_.at(line, "{} and {} in column {} differ only in case or width, and are one category",
                                 quote(levels_[level->second]), quote(cell), quote(column_)));
  }
  return spelled->second = level->second;
}

void LevelCoder::hear_of(std::span<const std::string> cells) {
  const std::size_t warned = warnings_.size();
  for (const std::string& cell : cells) code(0, cell);
  warnings_.resize(warned);
}

void LabelReader::hear_of(std::span<const std::string> cells) {
  const std::size_t warned = warnings_.size();
  for (const std::string& cell : cells) {
    if (const std::string label = with_plain_spaces(cell); targets_.know_label(label)) judge(0, label);
  }
  warnings_.resize(warned);
}

void LabelReader::add(Index line, std::string_view cell) {
  if (is_missing(cell)) {
    targets_.add_number(hole, {});
    return;
  }
  const std::string label = with_plain_spaces(cell);
  if (targets_.add_label(label)) judge(line, label);
}

void LabelReader::judge(Index line, const std::string& label) {
  require_plain_text(file_, line, "label", label);
  if (warned_) return;
  if (schema_ != nullptr) {
    warned_ = std::ranges::count(schema_->classes, label) == 0;
    if (warned_)
      warnings_.push_back(file_.at(line, "the model has no class {}, so such rows count as wrong", quote(label)));
  } else if (const std::string* other = look_alikes_.add(label)) {
    warned_ = true;
    warnings_.push_back(file_.at(line, "the labels {} and {} {}, and are two classes", quote(*other), quote(label),
                                 lower_case(*other) == lower_case(label) ? "differ only in case" : "look alike"));
  }
}

void settle_levels(Stores& data, const Group& group) {
  FeatureStore& x = data.x;
  const MatrixView& weights = data.y.weights;
  const Index rows = x.values.rows();
  const Index columns = x.values.columns();
  const Index all_rows = group.sum(rows);
  for (auto& [column, levels] : x.categories) {
    std::vector<Index> seen(levels.size());
    for (Index row = 0; row < rows; ++row) {
      if (!std::isnan(x.values(row, column)) && !(weights.columns() > 0 && weights(row, 0) == 0))
        ++seen[static_cast<Index>(x.values(row, column))];
    }
    group.add_up(seen);
    std::map<std::u32string, Index> present;
    for (Index code = 0; code < std::ssize(levels); ++code) {
      if (seen[code] > 0) present.emplace(folded(levels[code]), code);
    }
    if (present.empty()) continue;  // the fit refuses weights that are all 0
    std::vector<double> new_code(levels.size());
    std::vector<std::string> sorted;
    for (const auto& [key, code] : present) {
      new_code[code] = static_cast<double>(sorted.size());
      sorted.push_back(levels[code]);
    }
    for (Index k = column; k < rows * columns; k += columns) {
      if (!std::isnan(data.cells[k])) data.cells[k] = new_code[static_cast<Index>(data.cells[k])];
    }
    levels = std::move(sorted);
    // Weighted rows may each stand for many, as in a table of counts.
    const Index counted_rows = weights.columns() > 0 ? std::max(all_rows, 2 * std::ssize(levels)) : all_rows;
    if (group.first_with(rows > 0) == group.rank()) judge(x, column, levels, counted_rows);
  }
}

}  // namespace gramian::detail
