#include "data/holes.hpp"

#include <algorithm>
#include <cmath>

#include "common/rows.hpp"
#include "runtime/runtime.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// Sparse rows come from LIBSVM text, which has none.
Index holes_in(const Numbers& values, Index row) {
  Index count = 0;
  if (values.sparse == nullptr && row < values.rows())
    for_each_in_row(values, row, [&](Index, double value) { count += std::isnan(value) ? 1 : 0; });
  return count;
}

Numbers copy_of_rows(const Numbers& from, std::span<const Index> rows, double*& cells) {
  Numbers copy = Numbers::zeros(std::ssize(rows), from.columns(), cells);
  for (Index k = 0; const Index row : rows) copy_row(from, row, cells + (k++ * from.columns()));
  return copy;
}

// Needs: ascending rows. Afterwards, dense features can be changed through data.cells.
void keep_features(Stores& data, std::span<const Index> rows) {
  Numbers& values = data.x.values;
  if (values.sparse != nullptr) {
    values = Numbers(sparse_rows(values, rows));
  } else if (data.cells == nullptr) {
    require_memory(sizeof(double) * static_cast<double>(std::ssize(rows) * values.columns()),
                   data.x.file + ": a copy without its holes");
    values = copy_of_rows(values, rows, data.cells);
  } else {
    for (Index k = 0; const Index row : rows) copy_row(values, row, data.cells + (k++ * values.columns()));
    values = {values.slice(0, std::ssize(rows)), values.owner};
  }
}

template <class T>
void keep_items(std::vector<T>& items, std::span<const Index> rows) {
  if (items.empty()) return;
  for (Index k = 0; const Index row : rows) items[k++] = items[row];
  items.resize(rows.size());
}

[[noreturn]] void refuse_all_rows(const Stores& data, const Group& group) {
  const FeatureStore& x = data.x;
  std::vector<Index> counts(x.values.sparse == nullptr ? x.values.columns() : 0);
  for (Index row = 0; !counts.empty() && row < x.values.rows(); ++row)
    for_each_in_row(x.values, row, [&](Index c, double value) { counts[c] += std::isnan(value) ? 1 : 0; });
  group.add_up(counts);
  const auto most = std::ranges::max_element(counts);
  if (most == counts.end() || *most == 0) fail("{}: no row is left, since each lacks its target or its weight", x.file);
  fail("{}: no row is left, since each has a hole; column {} has {}, and --drop leaves a column out", x.file,
       quote(x.names[most - counts.begin()]), *most);
}

// `consequence` goes into the warning.
template <class HasHole>
void drop_rows(const Source& source, Stores& data, std::string_view consequence, const HasHole& has_hole) {
  FeatureStore& x = data.x;
  std::vector<Index> kept;
  std::vector<Index> dropped;
  for (Index row = 0; row < x.values.rows(); ++row) (has_hole(row) ? dropped : kept).push_back(row);
  x.dropped_rows = source.all.sum(std::ssize(dropped));
  if (x.dropped_rows == 0) return;
  if (source.all.all(kept.empty())) refuse_all_rows(data, source.all);

  const std::string_view unit = source.sharers.any(!x.lines.empty()) ? "line" : "row";
  // An array's rows must still be found by a later message.
  for (Index row = std::ssize(x.lines); row < x.values.rows(); ++row) x.lines.push_back(x.first_row + row + 1);
  constexpr Index most_listed = 8;
  std::vector<Index> places;
  for (Index k = 0; k < std::min(std::ssize(dropped), most_listed); ++k) places.push_back(x.lines[dropped[k]]);
  places = source.sharers.join(std::move(places));
  places.resize(std::min(std::ssize(places), most_listed));
  const Index count = source.sharers.sum(std::ssize(dropped));
  const Index rows = source.sharers.sum(x.values.rows());
  x.first_row = source.sharers.before(std::ssize(kept));
  if (count > 0) {
    x.warnings.push_back(fmt::format("{}: dropped {} of {} for missing values{}: {}{} {}{}", x.file, count,
                                     counted(rows, "row"), consequence, unit, count > 1 ? "s" : "",
                                     fmt::join(places, ", "), count > most_listed ? ", ..." : ""));
  }
  if (dropped.empty()) return;
  keep_features(data, kept);
  keep_items(x.lines, kept);
  keep_items(x.unseen, kept);
  for (Numbers* column : {&data.y.values, &data.y.weights}) {
    double* cells = nullptr;
    if (column->rows() > 0) *column = copy_of_rows(*column, kept, cells);
  }
}

// Weight 2 equals the row twice, here as in the fit.
std::vector<double> typical_values(const FeatureStore& x, const MatrixView& weights, const Group& group) {
  const Index columns = x.values.columns();
  std::vector<long double> sums(columns);
  std::vector<long double> totals(columns);
  std::vector<std::vector<double>> votes(columns);
  for (const auto& [column, levels] : x.categories) votes[column].resize(levels.size());
  for (Index row = 0; row < x.values.rows(); ++row) {
    const double weight = weights.columns() > 0 ? weights(row, 0) : 1;
    if (!(weight > 0 && std::isfinite(weight))) continue;
    for_each_in_row(x.values, row, [&](Index c, double value) {
      if (!std::isfinite(value)) return;
      sums[c] += static_cast<long double>(weight) * value;
      totals[c] += weight;
      if (!votes[c].empty()) votes[c][static_cast<Index>(value)] += weight;
    });
  }
  group.add_up(sums);
  group.add_up(totals);
  for (const auto& [column, levels] : x.categories) group.add_up(votes[column]);
  std::vector<double> typical;
  for (Index c = 0; c < columns; ++c) {
    if (totals[c] == 0) {
      fail("{}: column {} has no value in any row{}, so it has no mean; use --drop", x.file, quote(x.names[c]),
           weights.columns() > 0 ? " of weight above 0" : "");
    }
    typical.push_back(votes[c].empty() ? static_cast<double>(sums[c] / totals[c])
                                       : static_cast<double>(std::ranges::max_element(votes[c]) - votes[c].begin()));
  }
  return typical;
}

// `origin` goes into the warning.
void fill_with(const Source& source, Stores& data, std::span<const double> fills, std::string_view origin) {
  FeatureStore& x = data.x;
  Index count = 0;
  for (Index row = 0; row < x.values.rows(); ++row) count += holes_in(x.values, row);
  if (const Index all = source.sharers.sum(count); all > 0)
    x.warnings.push_back(fmt::format("{}: filled {} with {}", x.file, counted(all, "missing value"), origin));
  if (count == 0) return;
  if (data.cells == nullptr) keep_features(data, first_numbers(x.values.rows()));
  double* cell = data.cells;
  for (Index row = 0; row < x.values.rows(); ++row) {
    for (const double fill : fills) {
      if (std::isnan(*cell)) *cell = fill;
      ++cell;
    }
  }
}

}  // namespace

bool allows_holes(Missing missing, const Schema* schema) {
  return schema != nullptr ? missing == Missing::drop || !schema->fills.empty() : missing != Missing::error;
}

void drop_holes(const Source& source, Stores& data, Missing missing) {
  if (missing == Missing::error) return;
  drop_rows(source, data, "", [&](Index row) {
    return holes_in(data.y.values, row) + holes_in(data.y.weights, row) > 0 ||
           (missing == Missing::drop && holes_in(data.x.values, row) > 0);
  });
}

void fill_holes(const Source& source, Stores& data) {
  if (data.x.layout.indexed) return;
  data.x.fills = typical_values(data.x, data.y.weights, source.all);
  fill_with(source, data, data.x.fills,
            data.x.categories.empty() ? "the column's mean" : "the column's mean or commonest level");
}

void treat_holes_for(const Source& source, const Schema& schema, Stores& data, Missing missing) {
  std::vector<Index> unscored;
  for (Index row = 0; row < data.y.values.rows(); ++row) {
    if (holes_in(data.y.values, row) > 0) unscored.push_back(row);
  }
  // A column of nothing but holes is there to be predicted, and needs no remark.
  const bool blank = source.all.all(std::ssize(unscored) == data.y.values.rows());
  const int first = source.all.first_with(!unscored.empty());
  if (first < source.all.size() && (blank || missing != Missing::drop)) {
    if (!blank && first == source.all.rank()) {
      data.x.warnings.push_back(data.x.place(unscored[0]) +
                                ": the target has no value, so nothing is scored; --missing drop leaves such rows out");
    }
    data.y = TargetBuilder().finish();
  }
  if (missing == Missing::drop) {
    drop_rows(source, data, ", so the output has no line for them",
              [&](Index row) { return holes_in(data.x.values, row) + holes_in(data.y.values, row) > 0; });
  } else if (!schema.fills.empty()) {
    fill_with(source, data, schema.fills, "the fit's values");
  }
}

}  // namespace gramian::detail
