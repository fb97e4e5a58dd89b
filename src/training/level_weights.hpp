#pragma once

#include <map>
#include <vector>

#include "data/stores.hpp"
#include "ranks/row_split.hpp"

namespace gramian::detail {

// For each category, the weight of each level's rows, on all the ranks. `weights` has one column, or none.
// A cell that holds no level's code is passed over.
std::map<Index, std::vector<double>> level_weights(Runtime& runtime, const RowSplit& split, const FeatureStore& x,
                                                   const backend::Matrix& weights);

}  // namespace gramian::detail
