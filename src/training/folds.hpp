#pragma once

#include <cstdint>
#include <gramian/views.hpp>
#include <vector>

namespace gramian::detail {

inline constexpr Index no_fold = -1;

// The fold of each of so many rows. Each stratum is shuffled and dealt out, going on where the last one ended, so
// that the folds differ by one row at most, in each stratum and in all. A row in no stratum has no_fold.
std::vector<Index> deal_folds(std::vector<std::vector<Index>> strata, Index rows, Index folds, std::uint64_t seed);

}  // namespace gramian::detail
