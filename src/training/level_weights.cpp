#include "training/level_weights.hpp"

#include "common/rows.hpp"
#include "data/statistics.hpp"

namespace gramian::detail {

std::map<Index, std::vector<double>> level_weights(Runtime& runtime, const RowSplit& split, const FeatureStore& x,
                                                   const backend::Matrix& weights) {
  std::map<Index, std::vector<double>> totals;
  if (x.categories.empty()) return totals;
  const std::vector row_weights = host_copy(runtime, weights);
  for (const auto& [column, levels] : x.categories) {
    std::vector<double>& sums = totals[column];
    sums.resize(levels.size());
    const std::vector from_device =
        x.values.on_device ? host_copy(runtime, {some_columns(x.values, column, 1), true}) : std::vector<double>{};
    for (Index row = 0; row < x.values.rows(); ++row) {
      const double code = x.values.on_device ? from_device[row] : element(x.values, row, column);
      if (code >= 0 && code < static_cast<double>(sums.size()))
        sums[static_cast<Index>(code)] += row_weights.empty() ? 1 : row_weights[row];
    }
    split.add_up(sums);
  }
  return totals;
}

}  // namespace gramian::detail
