#include "training/holdout.hpp"

#include <algorithm>
#include <cmath>
#include <gramian/evaluation.hpp>
#include <map>
#include <utility>

#include "common/rows.hpp"
#include "data/holes.hpp"
#include "data/levels.hpp"
#include "support/text.hpp"
#include "training/folds.hpp"
#include "training/level_weights.hpp"

namespace gramian {
namespace detail {
namespace {

// The rows of positive weight: by the target's value if it has few, and otherwise all together. The kind of model has
// no say, so that one seed gives every kind the same rows.
std::vector<std::vector<Index>> strata_of(const Training& training) {
  const std::vector weights = training.all_weights();
  const std::vector y = training.all_targets();
  const Index columns = training.y.values.columns();
  std::vector<Index> all;
  std::map<double, std::vector<Index>> by_value;
  bool has_few = true;
  for (Index row = 0; row < std::ssize(weights); ++row) {
    if (weights[row] == 0) continue;
    all.push_back(row);
    has_few = has_few && std::isfinite(y[row * columns]) && std::ssize(by_value) <= max_classes;
    if (has_few) by_value[y[row * columns]].push_back(row);
  }
  if (!has_few || 2 * by_value.size() > all.size()) return {all};
  std::vector<std::vector<Index>> strata;
  strata.reserve(by_value.size());
  for (auto& [value, rows] : by_value) strata.push_back(std::move(rows));
  return strata;
}

// This rank's rows that are held out. Dealing a fold to each row puts them in a line, stratum after stratum, and rows
// are taken at even steps along it.
std::vector<Index> draw_held_out(const Training& training, double share) {
  const auto taken_before = [&](Index place) { return std::llround(static_cast<double>(place) * share); };
  if (const Index count = taken_before(training.rows); count == 0 || count == training.rows) {
    fail("a holdout of {} of {} leaves none to {}", share, counted(training.rows, "row"), count == 0 ? "score" : "fit");
  }
  const Index rows = training.split.total();
  const std::vector places = deal_folds(strata_of(training), rows, rows, training.runtime.seed());
  std::vector<Index> held;
  for (Index row = 0; const Index place : training.split.own().of(places)) {
    if (place != no_fold && taken_before(place + 1) > taken_before(place)) held.push_back(row);
    ++row;
  }
  return held;
}

// Takes the levels that have no weight out of a category, and makes their cells unknown.
void forget_absent_levels(Table& table, Index column, std::span<const double> weights) {
  std::vector<std::string> kept;
  std::vector<std::string> absent;
  std::vector<double> codes;
  for (Index code = 0; const std::string& level : table.x.categories[column]) {
    const bool is_kept = weights[code++] > 0;
    codes.push_back(is_kept ? static_cast<double>(kept.size()) : unknown_level);
    (is_kept ? kept : absent).push_back(level);
  }
  if (absent.empty() || kept.empty()) return;
  table.x.categories[column] = std::move(kept);
  const std::string name = table.x.names.empty() ? default_name(column) : table.x.names[column];
  table.x.warnings.push_back(averaging_warning("the holdout", name, absent));
  const Index columns = table.x.values.columns();
  for (Index k = column; k < table.x.values.rows() * columns; k += columns) {
    const double code = table.cells[k];
    if (code >= 0 && code < static_cast<double>(codes.size()) && code == std::floor(code))
      table.cells[k] = codes[static_cast<Index>(code)];
  }
}

// The features, with nothing left in them that was learnt from the rows to which `y` gives no weight.
Table features_learnt_from(const Training& training, const Targets& y) {
  const std::map weights = level_weights(training.runtime, training.split, training.x, DataAccess::store(y).weights);
  const auto lacks_a_level = [](const auto& entry) { return std::ranges::count(entry.second, 0) > 0; };
  if (training.x.fills.empty() && std::ranges::none_of(weights, lacks_a_level)) return {training.x, {}};
  Table table = refill_holes(training, y);
  for (const auto& [column, of_levels] : weights) {
    const std::vector before = table.x.categories[column];
    forget_absent_levels(table, column, of_levels);
    if (table.x.fills.empty()) continue;
    const std::vector<std::string>& after = table.x.categories[column];
    double& fill = table.x.fills[column];
    fill = static_cast<double>(std::ranges::find(after, before[static_cast<Index>(fill)]) - after.begin());
  }
  return table;
}

// For the fit, which knows no unknown level. Those rows have no weight, so any level will do.
void blank_unknown_levels(Table& table) {
  if (table.cells == nullptr) return;
  const Index columns = table.x.values.columns();
  for (const auto& [column, levels] : table.x.categories) {
    for (Index k = column; k < table.x.values.rows() * columns; k += columns) {
      if (table.cells[k] == unknown_level) table.cells[k] = 0;
    }
  }
}

Data copy_of_held_out(Runtime& runtime, FeatureStore x, TargetStore y, std::span<const Index> rows) {
  for (Numbers* numbers : {&x.values, &y.values, &y.weights}) {
    if (numbers->columns() > 0) *numbers = copy_rows(runtime, *numbers, rows);
  }
  if (!x.lines.empty()) x.lines = gather(x.lines, rows);
  x.filled_cells.clear();
  x.warnings.clear();
  return {DataAccess::adopt(std::move(x)), DataAccess::adopt(std::move(y))};
}

}  // namespace

Table refill_holes(const Training& training, const Targets& y) {
  Table table{training.x, DataAccess::store(y)};
  const backend::Matrix& x = training.x.values;
  table.x.values = Numbers::zeros(x.rows(), x.columns(), table.cells);
  if (x.on_device) std::ranges::copy(host_copy(training.runtime, x), table.cells);
  for (Index row = 0; row < x.rows() && !x.on_device; ++row) copy_row(x, row, table.cells + (row * x.columns()));
  if (table.x.fills.empty()) return table;
  for (const Index cell : std::exchange(table.x.filled_cells, {})) table.cells[cell] = hole;
  ColumnTotals totals = training.split.merged(ColumnTotals::of(table));
  // A column whose only values are held out has no mean here. Any constant does for it, since nothing is learnt from
  // one.
  std::ranges::replace(totals.weights, 0, 1);
  table.x.fills = totals.typical_values(table);
  fill_holes(table, table.x.fills);
  return table;
}

}  // namespace detail

Holdout hold_out(Context& context, const Features& x, const Targets& y, double share) {
  return detail::on_every_rank(context, [&]() -> Holdout {
    if (!(share > 0 && share < 1)) fail<OptionError>("a holdout must lie between 0 and 1, as 0.2 does; got {}", share);
    const Control control;
    const detail::Training training(context, "the holdout", x, y, control);
    const std::vector held = detail::draw_held_out(training, share);
    std::vector weights = training.host_weights();
    for (const Index row : held) weights[row] = 0;
    const Targets targets = training.share.y.with_weights(std::move(weights));
    detail::Table table = detail::features_learnt_from(training, targets);
    Data test = detail::copy_of_held_out(training.runtime, table.x, training.y, held);
    detail::blank_unknown_levels(table);
    return {{detail::DataAccess::adopt(std::move(table.x)), targets}, std::move(test)};
  });
}

}  // namespace gramian
