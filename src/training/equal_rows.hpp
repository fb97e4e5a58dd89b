#pragma once

#include <vector>

#include "training/training.hpp"

namespace gramian::detail {

// Returns, for each training row, the first row that has the same features. It is the row itself if there is no other.
// Rows are compared by a hash of 128 bits, which does not depend on how they are stored or split among the ranks.
std::vector<Index> first_equal_rows(const Training& training);

}  // namespace gramian::detail
