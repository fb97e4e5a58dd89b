#include "io/columns.hpp"

#include <algorithm>
#include <unordered_map>

#include "common/rows.hpp"
#include "options/formula/formula.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace gramian::detail {
namespace {

class ColumnFinder {
 public:
  explicit ColumnFinder(const FileColumns& columns) : columns_(columns) {
    for (Index c = 0; c < std::ssize(columns.names); ++c) {
      positions_.emplace(folded(columns.names[c]), c);
      by_key_.emplace(name_key(columns.names[c]), c);
    }
  }

  [[nodiscard]] Index by_name(std::string_view name) const {
    if (const auto exact = positions_.find(folded(trim(name))); exact != positions_.end()) return exact->second;
    const auto found = by_key_.find(name_key(name));
    return found == by_key_.end() ? no_column : found->second;
  }

  // Removes the first item from a list with commas, and returns its column. A name may have commas of its own.
  Index take_listed(std::string_view& list) const {
    std::size_t end = list.size();
    while (end > list.find(',') && by_name(list.substr(0, end)) == no_column) end = list.rfind(',', end - 1);
    const Index column = by_name_or_position(list.substr(0, end));
    list.remove_prefix(std::min(end + 1, list.size()));
    return column;
  }

  [[nodiscard]] Index by_name_or_position(std::string_view wanted) const {
    if (const Index named = by_name(wanted); named != no_column) return named;
    const std::optional<Index> position = parse<Index>(trim(wanted));
    if (!position || *position < 1 || *position > std::ssize(columns_.names)) refuse(wanted);
    return *position - 1;
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    fail("{}: there is no column {}; it has {}", columns_.file, quote(wanted), listed(columns_.names));
  }

 private:
  const FileColumns& columns_;
  std::unordered_map<std::string, Index> positions_;
  std::unordered_map<std::string, Index> by_key_;
};

bool has_no_target(const ColumnFinder& finder, const ReadOptions& options) {
  return lower_case(options.target) == "none" && finder.by_name("none") == no_column;
}

TableLayout choose_by_formula(const FileColumns& columns, const ReadOptions& options) {
  const ColumnFinder finder(columns);
  const ParsedFormula formula = formula_on(columns, options);
  TableLayout layout{std::ssize(columns.names), {}};
  if (!options.weights.empty()) layout.weights = finder.by_name_or_position(options.weights);
  if (formula.left) {
    formula.left->require_known(formula.source, ColumnNames(columns.names));
    if (formula.left->is_column()) layout.target = formula.left->references[0].column.value_or(0);
  } else if (!options.target.empty() && !has_no_target(finder, options)) {
    layout.target = finder.by_name_or_position(options.target);
  }
  for (const ColumnUse& use : formula.column_uses()) {
    if (use.column != layout.target) layout.features.push_back(use.column);
  }
  if (layout.features.empty()) fail("{}: the formula leaves no column to be a feature", columns.file);
  return layout;
}

}  // namespace

ParsedFormula formula_on(const FileColumns& columns, const ReadOptions& options) {
  const ColumnFinder finder(columns);
  std::vector set_aside = listed_columns(columns, options.drop);
  if (!options.weights.empty()) set_aside.push_back(finder.by_name_or_position(options.weights));
  if (!options.target.empty() && !has_no_target(finder, options))
    set_aside.push_back(finder.by_name_or_position(options.target));
  return ParsedFormula::on_table(options.formula, ColumnNames(columns.names), set_aside);
}

std::vector<Index> listed_columns(const FileColumns& columns, std::span<const std::string> lists) {
  const ColumnFinder finder(columns);
  std::vector<Index> found;
  for (std::string_view list : lists) {
    while (!list.empty()) found.push_back(finder.take_listed(list));
  }
  return found;
}

TableLayout choose_columns(const FileColumns& columns, const ReadOptions& options, bool target_elsewhere) {
  if (!options.formula.empty()) return choose_by_formula(columns, options);
  const ColumnFinder finder(columns);
  TableLayout layout{std::ssize(columns.names), {}};
  std::vector<bool> dropped(layout.width);
  for (const Index c : listed_columns(columns, options.drop)) dropped[c] = true;
  if (!options.weights.empty()) layout.weights = finder.by_name_or_position(options.weights);

  for (Index c = 0; c < layout.width; ++c) {
    if (!dropped[c] && c != layout.weights) layout.features.push_back(c);
  }
  if (!layout.features.empty() && !target_elsewhere && !has_no_target(finder, options)) {
    layout.target = options.target.empty() ? layout.features.back() : finder.by_name_or_position(options.target);
    layout.target_by_default = options.target.empty();
    std::erase(layout.features, layout.target);
    if (layout.target == layout.weights) {
      fail("{}: column {} cannot be both the target and the weights", columns.file,
           quote(columns.names[layout.target]));
    }
  }
  if (layout.features.empty()) fail("{}: no column is left to be a feature, beside the target", columns.file);
  return layout;
}

TableLayout match_by_position(const FileColumns& columns, const Schema& schema) {
  const TableLayout& trained = schema.layout;
  const Index width = std::ssize(columns.names);
  const Index features = std::ssize(trained.features);
  if (width == trained.width) return {width, trained.features, trained.target};
  if (width == features) return {width, first_numbers(width)};
  if (width != trained.width - 1) {
    fail("{}: the table has {}; the model needs {}, or {} as in training", columns.file, counted(width, "column"),
         counted(features, "feature"), trained.width);
  }
  TableLayout layout{width, trained.features};
  for (Index& position : layout.features) position -= position > trained.target ? 1 : 0;
  return layout;
}

TableLayout match_by_name(const FileColumns& columns, const Schema& schema, std::vector<std::string>& warnings) {
  const ColumnFinder finder(columns);
  TableLayout layout{std::ssize(columns.names), {}, finder.by_name(schema.target)};
  for (const std::string& name : schema.features) layout.features.push_back(finder.by_name(name));

  if (!schema.named && std::ranges::count(layout.features, no_column) == std::ssize(layout.features)) {
    layout = match_by_position(columns, schema);
    warnings.push_back(fmt::format("{}: the model's columns have no names, so they go by position: {} is {}",
                                   columns.file, schema.features[0], quote(columns.names[layout.features[0]])));
    return layout;
  }
  if (const auto absent = std::ranges::find(layout.features, no_column); absent != layout.features.end()) {
    finder.refuse(schema.features[absent - layout.features.begin()]);
  }
  // A model that knows no name for its target finds it where it was in training.
  if (layout.target == no_column && (!schema.named || schema.target.empty()) && layout.width == schema.layout.width &&
      layout.features == schema.layout.features) {
    layout.target = schema.layout.target;
  }
  return layout;
}

}  // namespace gramian::detail
