// The geometry of the hard margin.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engines/dual/kernel_rows.hpp"

namespace gramian::detail {

// Two equal rows of different classes. No kernel separates them, and a solver would be slow to find that out.
std::optional<std::pair<Index, Index>> find_twins(const Training& training,
                                                  const std::vector<std::vector<Index>>& members);

// The mean of each class's support vectors, weighted by their coefficients. With `raw`, scaling is left out.
std::vector<std::vector<double>> closest_points(const Training& training, const KernelRows& rows, bool raw,
                                                const backend::Expansion& dual);

}  // namespace gramian::detail
