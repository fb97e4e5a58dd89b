#include "ranks/reading/reconcile.hpp"

#include <algorithm>

#include "data/holes.hpp"
#include "data/levels.hpp"
#include "data/long_labels.hpp"
#include "ranks/agreement.hpp"
#include "ranks/reading/total_row.hpp"

namespace gramian::detail {
namespace {

// A model can predict without its target, so a fault there only means that nothing is scored.
void set_aside_unreadable_targets(const Group& all, Table& table) {
  Index row = 0;
  while (row < table.y.values.rows() && !std::isinf(table.y.values(row, 0))) ++row;
  const int first = all.first_with(row < table.y.values.rows());
  if (first == all.rank())
    table.x.warnings.push_back(table.x.place(row) + ": the target cannot be read as a number, so nothing is scored");
  if (first < all.size()) table.y = TargetBuilder().finish();
}

// A target of nothing but holes is there to be predicted.
void set_aside_blank_target(const Group& all, Table& table) {
  if (all.all(std::ssize(rows_with_holes(table, false, true)) == table.y.values.rows()))
    table.y = TargetBuilder().finish();
}

// A model still predicts the rows that lack a target. Their weight of 0 leaves them out of the scores.
void weigh_out_missing_targets(const Group& all, Table& table) {
  const std::vector unscored = rows_with_holes(table, false, true);
  const Index count = all.sum(std::ssize(unscored));
  if (count == 0) return;
  if (all.first_with(!unscored.empty()) == all.rank()) {
    table.x.warnings.push_back(fmt::format("{}: the target has no value; the scores leave out {}",
                                           table.x.place(unscored[0]), counted(count, "such row")));
  }
  std::vector weights(table.y.values.rows(), 1.0);
  for (const Index row : unscored) weights[row] = 0;
  table.y.weights = {std::move(weights), table.y.values.rows(), 1};
}

void drop_rows(const SharedFile& shared, Table& table, const ReadOptions& options, bool for_model) {
  FeatureStore& x = table.x;
  const std::vector dropped =
      rows_with_holes(table, options.missing == Missing::drop, !for_model || options.copy.empty());
  const DropCount own = DropCount::of(x, dropped);
  const DropCount in_all = shared.all.merged(own);
  x.dropped_rows = in_all.dropped;
  if (in_all.dropped == 0) return;
  in_all.require_a_row(x);
  const DropCount in_file = shared.sharers.merged(own);
  if (in_file.dropped > 0) x.warnings.push_back(in_file.warning(x, for_model));
  remove_rows(table, dropped);
  x.first_row = shared.sharers.before(x.values.rows());
}

// Every rank goes through the spellings of all, in one order, so all come to the same codes, warnings and errors.
void code_texts(const Group& all, Table& table, const Schema* schema, Unknown unknown) {
  const Index rows = all.sum(table.x.values.rows());
  for (const auto& [column, texts] : table.levels) {
    const std::vector spellings = all.join(level_spellings(table, column));
    schema == nullptr ? find_levels(table, column, spellings, rows)
                      : match_levels(table, column, spellings, *schema, unknown);
  }
  code_labels(table, all.join(label_spellings(table)), schema);
  agree_on_labels(all, table.y);
}

void fill_and_warn(const SharedFile& shared, Table& table, std::span<const double> fills, bool for_model) {
  std::vector holes = holes_by_column(table.x);
  if (std::ranges::any_of(holes, std::identity{})) fill_holes(table, fills);
  shared.sharers.add_up(holes);
  warn_of_fills(table.x, holes, shared.sharers.sum(table.x.values.rows()), for_model);
}

// Each warning once, in the order of the ranks.
std::vector<std::string> all_warnings(const Group& all, const std::vector<std::string>& own) {
  std::vector<std::string> distinct;
  for (const std::string& warning : all.join(own)) {
    if (std::ranges::count(distinct, warning) == 0) distinct.push_back(warning);
  }
  return distinct;
}

}  // namespace

Data reconcile(const SharedFile& shared, Table table, const ReadOptions& options, const Schema* schema) {
  const Missing missing = options.missing;
  FeatureStore& x = table.x;
  const bool for_model = schema != nullptr;
  x.first_row = shared.sharers.before(x.values.rows());
  if (for_model) set_aside_unreadable_targets(shared.all, table);
  keep_long_labels_apart(table, shared.all.join(long_spellings(table)), shared.all.sum(x.values.rows()), schema);
  if (for_model) set_aside_blank_target(shared.all, table);
  if (for_model ? missing == Missing::drop : missing != Missing::error) drop_rows(shared, table, options, for_model);
  if (for_model) set_aside_blank_target(shared.all, table);  // dropping may have left it so
  if (for_model) weigh_out_missing_targets(shared.all, table);
  if (!for_model) warn_of_a_total_row(shared.sharers, table);
  code_texts(shared.all, table, schema, options.unknown);
  if (for_model && missing != Missing::drop && !schema->fills.empty()) {
    fill_and_warn(shared, table, schema->fills, for_model);
  } else if (!for_model && missing == Missing::mean && !x.layout.indexed) {
    x.fills = shared.all.merged(ColumnTotals::of(table)).typical_values(table);
    fill_and_warn(shared, table, x.fills, for_model);
  }
  require_intact(x, table.y);
  x.warnings = all_warnings(shared.all, x.warnings);
  return {DataAccess::adopt(std::move(x)), DataAccess::adopt(std::move(table.y))};
}

}  // namespace gramian::detail
