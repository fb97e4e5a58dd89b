#include "data/statistics.hpp"

#include <algorithm>
#include <cmath>

#include "common/parallel.hpp"
#include "common/rows.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

ColumnStatistics of_no_rows(Index columns) {
  return {std::vector(columns, HUGE_VAL), std::vector(columns, -HUGE_VAL), std::vector(columns, 0.0),
          std::vector(columns, 0.0)};
}

}  // namespace

ColumnStatistics column_statistics(const MatrixView& x, std::string_view what, int threads,
                                   const backend::Watch& watch) {
  constexpr Index most_parts = 64;
  const Index grain = std::max({rows_per_task(x.columns()), ceil_div(x.rows(), most_parts), Index{64}});
  const double share = 1 / static_cast<double>(x.rows());
  std::vector<ColumnStatistics> parts(ceil_div(x.rows(), grain));
  parallel_runs(threads, x.rows(), grain, [&](Index first, Index count) {
    watch.check();
    ColumnStatistics& part = parts[first / grain] = of_no_rows(x.columns());
    for (Index row = first; row < first + count; ++row) {
      for_each_in_row(x, row, [&part, share](Index c, double value) {
        part.least[c] = smaller(part.least[c], value);
        part.greatest[c] = larger(part.greatest[c], value);
        part.mean[c] += value * share;
        part.share_of_zeros[c] += value == 0 ? share : 0;
      });
    }
  });

  ColumnStatistics whole = of_no_rows(x.columns());
  for (Index c = 0; c < x.columns(); ++c) {
    for (const ColumnStatistics& part : parts) {
      whole.least[c] = std::min(whole.least[c], part.least[c]);
      whole.greatest[c] = std::max(whole.greatest[c], part.greatest[c]);
      whole.mean[c] += part.mean[c];
      whole.share_of_zeros[c] += part.share_of_zeros[c];
    }
    if (!std::isfinite(whole.mean[c])) require_finite(x, what);
    // So that a constant column, less its mean, is exactly zero.
    whole.mean[c] = std::min(std::max(whole.mean[c], whole.least[c]), whole.greatest[c]);
  }
  return whole;
}

std::vector<double> squared_distances(const MatrixView& x, std::span<const double> centre, int threads,
                                      const backend::Watch& watch) {
  std::vector<double> distances(x.rows());
  parallel_runs(threads, x.rows(), rows_per_task(x.columns()), [&](Index first, Index count) {
    watch.check();
    for (Index row = first; row < first + count; ++row) distances[row] = squared_distance(x, row, centre.data());
  });
  return distances;
}

void require_finite(const MatrixView& x, std::string_view what) {
  for (Index row = 0; row < x.rows(); ++row) {
    for_each_in_row(x, row, [&](Index c, double value) {
      if (!std::isfinite(value)) fail("{}({}, {}) is {}; every number must be finite", what, row, c, value);
    });
  }
}

void require_training_shape(const Features& x, const Targets& y, std::string_view kind) {
  if (x.rows() != y.size()) fail("{}: x has {}, and y has {}", kind, counted(x.rows(), "row"), y.size());
  if (x.rows() == 0) fail("{}: there are no rows to fit", kind);
  if (x.columns() == 0) fail("{}: there are no features", kind);
}

}  // namespace gramian::detail
