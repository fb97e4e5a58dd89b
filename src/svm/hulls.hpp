// The geometry of the hard margin.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engines/feature_space.hpp"

namespace gramian::detail {

// Finds two equal rows of different classes. No kernel separates them, and a solver would be slow to find that out.
std::optional<std::pair<Index, Index>> find_conflicting_rows(const Training& training,
                                                             const std::vector<std::vector<Index>>& members);

// Returns the closest point of each class's convex hull, which is the mean of its support vectors, weighted by their
// coefficients. With `raw`, the points are in the data's own units, before any scaling.
std::vector<std::vector<double>> closest_points(const Training& training, const FeatureSpace& space, bool raw,
                                                const backend::Expansion& dual);

}  // namespace gramian::detail
