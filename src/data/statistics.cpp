#include "data/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "common/parallel.hpp"
#include "support/files.hpp"

namespace gramian::detail {

ColumnStatistics column_statistics(Runtime& runtime, const backend::Matrix& x, const RowWeights& weights,
                                   Variance variance, const backend::Watch& watch) {
  backend::DataOperations& data = runtime.holder(x.on_device || weights.column.on_device).data();
  const auto sums_about = [&](std::span<const double> centre) {
    return data.column_sums(x, weights.column, centre, watch);
  };
  ColumnStatistics columns = column_statistics(sums_about, x.columns(), weights.mean, variance);
  columns.very_sparse = x.is_very_sparse();
  return columns;
}

ColumnStatistics column_statistics(const SumsAbout& sums_about, Index count, double mean_weight, Variance variance) {
  ColumnStatistics columns;
  for (const backend::ColumnSums& sums : sums_about(std::vector(count, 0.0))) {
    columns.finite = columns.finite && std::isfinite(sums.first);
    columns.least.push_back(sums.least);
    columns.greatest.push_back(sums.greatest);
    // The mean is kept within the range, so that a constant column less its mean is exactly zero.
    columns.mean.push_back(std::min(std::max(sums.first / mean_weight, sums.least), sums.greatest));
    columns.share_of_zeros.push_back(sums.zeros / mean_weight);
  }
  if (variance == Variance::skip || !columns.finite) return columns;
  for (const backend::ColumnSums& sums : sums_about(columns.mean)) {
    const double miss = sums.first / mean_weight;
    columns.variance.push_back(std::max((sums.second / mean_weight) - (miss * miss), 0.0));
  }
  return columns;
}

std::vector<double> host_copy(Runtime& runtime, const backend::Matrix& x) {
  if (x.rows() == 0 || x.columns() == 0) return {};
  return runtime.holder(x.on_device).data().gather(x, first_numbers(x.rows()));
}

Numbers copy_rows(Runtime& runtime, const backend::Matrix& x, std::span<const Index> rows) {
  if (rows.empty()) return {{}, 0, x.columns()};
  if (x.is_very_sparse()) return Numbers(sparse_rows(x, rows));
  return {runtime.holder(x.on_device).data().gather(x, rows), std::ssize(rows), x.columns()};
}

void require_intact(const FeatureStore& x, const TargetStore& y) {
  for (const Numbers* numbers : {&x.values, &y.values, &y.weights})
    numbers->visit([](const void* first) { require_unchanged(first); });
}

std::optional<Cell> find_not_finite(Runtime& runtime, const backend::Matrix& x, const backend::Matrix& weights) {
  if (x.sparse != nullptr) return std::nullopt;  // put_in_order has checked sparse rows
  const Index slab = 16 * rows_per_task(x.columns());
  for (Index first = 0; first < x.rows(); first += slab) {
    const Index count = std::min(slab, x.rows() - first);
    const std::vector values = host_copy(runtime, x.slice(first, count));
    const std::vector present =
        weights.columns() > 0 ? host_copy(runtime, weights.slice(first, count)) : std::vector(count, 1.0);
    for (Index k = 0; k < std::ssize(values); ++k) {
      if (std::isfinite(values[k]) || present[k / x.columns()] == 0) continue;
      return Cell{first + (k / x.columns()), k % x.columns(), values[k]};
    }
  }
  return std::nullopt;
}

}  // namespace gramian::detail
