// Whole problems for each rank, where the ranks all have all the rows.
#pragma once

#include <span>
#include <vector>

#include "engines/dual/kernel_rows.hpp"

namespace gramian::detail {

// The rank of each problem: the largest go first, each to the rank with the least work so far.
std::vector<int> deal_problems(const KernelRows& rows, std::span<const Index> sizes, int ranks);

// Whether the rows fit on every rank, and dealing these problems should beat splitting each by its rows.
bool should_deal(const KernelRows& rows, std::span<const Index> sizes);

}  // namespace gramian::detail
