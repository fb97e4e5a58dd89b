#include "data/levels.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "options/formula/outline.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

// A column is taken for identifiers if it has more levels than the first of these, or more than the second and a new
// one in most rows. Both are judgements: a thousand indicators are about as many as a dense fit handles with ease, and
// a small table may well have ten rows that all differ.
constexpr Index most_levels = 1000;
constexpr Index few_levels = 10;

// With no `lines`, a text's place is where the reader first met it.
std::vector<Spelling> spellings_of(const Table& table, const DistinctTexts& texts, const MatrixView& values,
                                   Index column, std::string_view file, std::span<const Index> lines) {
  const MatrixView& weights = table.y.weights;
  std::vector<Spelling> found;
  std::vector<Index> position(texts.all().size(), -1);
  for (Index row = 0; row < values.rows(); ++row) {
    if (std::isnan(values(row, column))) continue;
    const auto number = static_cast<Index>(values(row, column));
    if (position[number] < 0) {
      const auto& [text, first_line] = texts.all()[number];
      position[number] = std::ssize(found);
      found.push_back({text, fmt::format("{}:{}", file, lines.empty() ? first_line : lines[row])});
    }
    found[position[number]].has_weight |= weights.columns() == 0 || weights(row, 0) != 0;
  }
  return found;
}

void require_plain_text(const Spelling& cell, std::string_view noun) {
  if (cell.text.find('\n') != std::string::npos)
    fail("{}: the {} {} has a line break", cell.place, noun, quote(cell.text));
  require_utf8(cell.place, noun, cell.text);
}

// Finds texts that a person would take for the same, though they are kept apart.
class LookAlikes {
 public:
  // Returns an earlier text that this new one resembles, or null.
  const std::string* add(const std::string& text) {
    std::string key = folded(text);
    while (key.size() > 1 && key.ends_with('.')) key.pop_back();
    const auto [other, is_new] = texts_.try_emplace(key, text);
    return is_new ? nullptr : &other->second;
  }

 private:
  std::unordered_map<std::string, std::string> texts_;
};

// True for "12 kg", "$5" and "2024-01-31".
bool looks_numeric(const std::string& level) {
  const auto digit = std::ranges::find_if(level, [](char c) { return c >= '0' && c <= '9'; });
  return digit != level.end() &&
         std::none_of(level.begin(), digit, [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; });
}

// Refuses identifiers, and warns of quantities that are written as text.
void require_category(FeatureStore& x, Index column, std::string_view place, Index rows) {
  const std::vector<std::string>& levels = x.categories[column];
  const Index count = std::ssize(levels);
  const bool numeric = 2 * std::ranges::count_if(levels, looks_numeric) > count;
  const std::string_view advice =
      "if it holds quantities or dates, write them as plain numbers, with no unit; `formula` also reads dates such as "
      "2024-05-18";
  if (count > most_levels || (2 * count > rows && count > (numeric ? 1 : few_levels))) {
    fail("{}: column {} has {} different texts in {}, such as {}, which is too many for a category; {}use `drop`",
         place, quote(x.names[column]), count, counted(rows, "row"), quote(levels[0]),
         numeric ? fmt::format("{}, or ", advice) : "");
  }
  if (numeric) {
    x.warnings.push_back(fmt::format("{}: column {} is read as a category, with levels such as {}; {}", place,
                                     quote(x.names[column]), quote(levels[0]), advice));
  }
}

// The levels by their folded text, each as it is first spelled. A column earns one warning of each kind at most.
std::map<std::string, Spelling> distinct_levels(FeatureStore& x, Index column, std::span<const Spelling> all) {
  std::map<std::string, Spelling> levels;
  LookAlikes look_alikes;
  bool warned_of_look_alike = false;
  bool warned_of_spelling = false;
  for (const Spelling& cell : all) {
    require_plain_text(cell, "category");
    const std::string plain = with_plain_spaces(cell.text);
    const auto [level, is_new] = levels.try_emplace(folded(plain), Spelling{plain, {}});
    level->second.has_weight |= cell.has_weight;
    const auto warn = [&](bool& warned, const std::string& other, std::string_view verdict) {
      if (std::exchange(warned, true)) return;
      x.warnings.push_back(fmt::format("{}: {} and {} in column {} {}", cell.place, quote(other), quote(plain),
                                       quote(x.names[column]), verdict));
    };
    if (plain != level->second.text)
      warn(warned_of_spelling, level->second.text, "differ only in case, width or encoding, and are one category");
    if (const std::string* other = is_new && std::ssize(levels) <= most_levels ? look_alikes.add(plain) : nullptr)
      warn(warned_of_look_alike, *other, "look alike, and are two categories");
  }
  return levels;
}

// Words come after the numbers.
double place_by_value(const std::string& level) {
  const double value = parse<double>(level).value_or(HUGE_VAL);
  return std::isnan(value) ? HUGE_VAL : value;
}

// Whether the model's formula has a pool for the column's rarer levels, which a new one then simply joins.
bool pools_levels(const Schema& schema, Index column) {
  if (schema.formula.empty()) return false;
  return std::ranges::any_of(formula_columns(schema.formula, schema.features).terms, [&](const ColumnUse& use) {
    return use.column == column && use.pools(std::ssize(schema.categories.at(column)));
  });
}

// Replaces the reader's number in each cell of a category by code_of(its text).
template <class CodeOf>
void recode(Table& table, Index column, const CodeOf& code_of) {
  std::vector<double> codes;
  for (const auto& [text, line] : table.levels[column].all()) codes.push_back(static_cast<double>(code_of(text)));
  const Index columns = table.x.values.columns();
  for (Index k = column; k < table.x.values.rows() * columns; k += columns) {
    if (!std::isnan(table.cells[k])) table.cells[k] = codes[static_cast<Index>(table.cells[k])];
  }
}

}  // namespace

void require_utf8(std::string_view place, std::string_view noun, const std::string& text) {
  if (is_utf8(text)) return;
  fail("{}: the {} {} is not UTF-8; name the file's encoding, as with `encoding = \"windows-1252\"`", place, noun,
       quote(text));
}

std::vector<Spelling> level_spellings(const Table& table, Index column) {
  return spellings_of(table, table.levels.at(column), table.x.values, column, table.x.file, table.x.lines);
}

std::vector<Spelling> label_spellings(const Table& table) {
  if (!table.y.text) return {};
  return table.target_file.empty() ? spellings_of(table, table.labels, table.y.values, 0, table.x.file, table.x.lines)
                                   : spellings_of(table, table.labels, table.y.values, 0, table.target_file, {});
}

void find_levels(Table& table, Index column, std::span<const Spelling> all, Index rows) {
  // If no row has weight, the levels are kept, and the fit refuses the weights.
  const bool any_weight = std::ranges::any_of(all, &Spelling::has_weight);
  std::vector<std::string>& levels = table.x.categories[column];
  std::unordered_map<std::string, Index> codes;
  const std::map by_key = distinct_levels(table.x, column, all);
  std::vector<std::pair<std::string, Spelling>> in_order(by_key.begin(), by_key.end());
  if (std::ranges::count(table.x.layout.numbered, column) > 0)
    std::ranges::stable_sort(in_order, {}, [](const auto& level) { return place_by_value(level.first); });
  for (auto& [key, level] : in_order) {
    if (any_weight && !level.has_weight) continue;
    codes[key] = std::ssize(levels);
    levels.push_back(std::move(level.text));
  }
  // A weighted row may stand for many, as in a table of counts.
  if (table.y.weights.columns() > 0) rows = std::max(rows, 2 * std::ssize(levels));
  if (any_weight && std::ranges::count(table.factors, column) == 0)
    require_category(table.x, column, all[0].place, rows);
  // A level that was left out gets the code 0, which its rows of weight 0 never use.
  recode(table, column, [&](const std::string& text) { return codes[folded(text)]; });
}

std::string averaging_warning(std::string_view place, const std::string& column, std::span<const std::string> levels) {
  return fmt::format("{}{}column {} holds {}, which the fit never saw; such rows are predicted for its average level",
                     place, place.empty() ? "" : ": ", quote(column), listed(levels));
}

void match_levels(Table& table, Index column, std::span<const Spelling> all, const Schema& schema, Unknown unknown) {
  const std::vector<std::string>& known = schema.categories.at(column);
  // The exact spelling comes first, since a model that was fitted to arrays may have levels that fold alike.
  std::unordered_map<std::string, Index> by_spelling;
  std::unordered_map<std::string, Index> by_key;
  for (Index code = 0; const std::string& level : known) {
    by_spelling.emplace(level, code);
    by_key.emplace(folded(level), code++);
  }
  const bool pools = pools_levels(schema, column);
  std::vector<std::string> strangers;
  std::string first_place;
  for (const Spelling& cell : all) {
    if (by_spelling.contains(cell.text)) continue;
    require_plain_text(cell, "category");
    const auto [level, is_stranger] = by_key.emplace(folded(cell.text), static_cast<Index>(unknown_level));
    by_spelling.emplace(cell.text, level->second);
    if (!is_stranger || pools) continue;
    const bool can_average = schema.level_weights.contains(column);
    if (unknown == Unknown::error || !can_average) {
      fail(
          "{}: column {} holds {}, which the fit never saw; it saw {}; {}`unknown = Unknown::average` predicts such "
          "rows",
          cell.place, quote(table.x.names[column]), quote(cell.text), listed(known),
          can_average ? "" : "once this model of an earlier release is fitted again, ");
    }
    if (strangers.empty()) first_place = cell.place;
    strangers.push_back(cell.text);
  }
  if (!strangers.empty()) table.x.warnings.push_back(averaging_warning(first_place, table.x.names[column], strangers));
  table.x.categories[column].assign(known.begin(), known.end());
  recode(table, column, [&](const std::string& text) { return by_spelling[text]; });
}

void code_labels(Table& table, std::span<const Spelling> all, const Schema* schema) {
  if (!table.y.text) return;
  std::map<std::string, double> codes;
  LookAlikes look_alikes;
  std::string warning;
  for (const Spelling& cell : all) {
    const std::string label = with_plain_spaces(cell.text);
    if (!codes.emplace(label, 0).second) continue;
    if (schema == nullptr) require_plain_text(cell, "label");
    if (!warning.empty()) continue;
    if (schema != nullptr && std::ranges::count(schema->classes, label) == 0) {
      warning = fmt::format("{}: the model has no class {}, so such rows count as wrong", cell.place, quote(label));
    } else if (const std::string* other = schema == nullptr ? look_alikes.add(label) : nullptr) {
      warning = fmt::format("{}: the labels {} and {} {}, and are two classes", cell.place, quote(*other), quote(label),
                            lower_case(*other) == lower_case(label) ? "differ only in case" : "look alike");
    }
  }
  if (!warning.empty()) table.x.warnings.push_back(warning);

  TargetStore& y = table.y;
  for (auto& [label, code] : codes) y.spellings.emplace(code = static_cast<double>(y.spellings.size()), label);
  std::vector<double> code_of;
  for (const auto& [text, line] : table.labels.all()) code_of.push_back(codes[with_plain_spaces(text)]);
  std::vector<double> values(y.values.rows());
  for (Index row = 0; row < y.values.rows(); ++row)
    values[row] = std::isnan(y.values(row, 0)) ? hole : code_of[static_cast<Index>(y.values(row, 0))];
  y.values = {std::move(values), y.values.rows(), 1};
}

}  // namespace gramian::detail
