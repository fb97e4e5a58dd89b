#include "ranks/reading/total_row.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

// In fewer rows, such sums are too often chance.
constexpr Index least_rows_for_a_total = 6;
// A total may be shown with fewer digits than its parts.
constexpr double rounding_of_a_total = 1e-3;

// Whether the last cell of a column is the sum of the others, and larger than any of them. Holes count as 0.
bool ends_in_its_sum(const Group& sharers, const MatrixView& values, Index column, bool has_last_row) {
  const Index above = values.rows() - (has_last_row ? 1 : 0);
  double sum = 0;
  double largest = 0;
  for (Index row = 0; row < above; ++row) {
    const double value = values(row, column);
    if (std::isnan(value)) continue;
    sum += value;
    largest = std::max(largest, std::abs(value));
  }
  const double last = sharers.sum(has_last_row ? values(above, column) : 0.0);
  sum = sharers.sum(sum);
  return sharers.greatest(largest) < std::abs(last) && std::abs(last - sum) <= rounding_of_a_total * std::abs(sum);
}

}  // namespace

void warn_of_a_total_row(const Group& sharers, Table& table) {
  const Index rows = table.x.values.rows();
  const bool has_numbers =
      table.cells != nullptr && !table.y.text && table.y.values.columns() == 1 && table.y.values.rows() == rows;
  if (sharers.any(rows > 0 && !has_numbers) || sharers.sum(rows) < least_rows_for_a_total) return;
  const bool has_last_row = sharers.greatest(rows > 0 ? sharers.rank() : 0) == sharers.rank();
  if (!ends_in_its_sum(sharers, table.y.values, 0, has_last_row)) return;
  for (Index c = 0; c < table.x.values.columns(); ++c) {
    if (table.levels.contains(c) || !ends_in_its_sum(sharers, table.x.values, c, has_last_row)) continue;
    if (has_last_row) {
      table.x.warnings.push_back(
          fmt::format("{}: it holds the sums of the rows above, and is read as data; if it is a total, delete it",
                      table.x.place(rows - 1)));
    }
    return;
  }
}

}  // namespace gramian::detail
