// Cells with no value. A reader stores them as NaN, and the functions here drop or fill them, whatever the format.
// The counts and totals can be merged, for data that were read in parts.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/schema.hpp"
#include "data/table.hpp"

namespace gramian::detail {

// Whether a reader is to pass a feature's hole on, and not refuse it. `schema` is null for training data.
bool allows_holes(Missing missing, const Schema* schema);

// The rows that lack a feature, if `in_x` is set, or a target or a weight, if `in_y` is.
std::vector<Index> rows_with_holes(const Table& table, bool in_x, bool in_y);
// The number of holes in each feature. It is empty for sparse rows, which have none.
std::vector<Index> holes_by_column(const FeatureStore& x);

// What there is to say about dropping some rows.
struct DropCount {
  Index rows = 0;
  Index dropped = 0;
  // The first few of them: their lines in a text file, or else their row numbers.
  std::vector<Index> places = {};
  bool are_lines = false;
  // As holes_by_column, if any row is dropped.
  std::vector<Index> holes = {};

  static DropCount of(const FeatureStore& x, std::span<const Index> dropped);
  void merge(const DropCount& later);
  // Throws if every row is dropped.
  void require_a_row(const FeatureStore& x) const;
  [[nodiscard]] std::string warning(const FeatureStore& x, bool for_model) const;

  static auto fields(auto& self) { return std::tie(self.rows, self.dropped, self.places, self.are_lines, self.holes); }
};

// Needs: ascending rows.
void remove_rows(Table& table, std::span<const Index> dropped);

// Weighted sums of each feature's values, and of each level's rows. Weight 2 equals the row twice, as in the fit.
struct ColumnTotals {
  std::vector<long double> sums;
  std::vector<long double> weights;
  std::vector<std::vector<double>> votes;

  static ColumnTotals of(const Table& table);
  void merge(const ColumnTotals& later);
  // Each feature's mean, or the code of its commonest level.
  [[nodiscard]] std::vector<double> typical_values(const Table& table) const;

  static auto fields(auto& self) { return std::tie(self.sums, self.weights, self.votes); }
};

// Puts each feature's entry of `fills` into its holes.
void fill_holes(Table& table, std::span<const double> fills);
// Warns that so many holes of each feature were filled, in so many rows.
void warn_of_fills(FeatureStore& x, std::span<const Index> holes, Index rows, bool for_model);

}  // namespace gramian::detail
