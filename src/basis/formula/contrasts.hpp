// Which levels a formula's terms leave out, so that the terms stay independent and still span what the formula says.
//
// The indicators of a category, and the splines of a column, sum to 1: call either a partition. Without its first
// member it is reduced. The whole of a product of partitions spans the same as the reduced products of all its subsets
// do together. So a term adds only the subsets that no earlier term has, as in patsy.
#pragma once

#include <gramian/views.hpp>
#include <map>
#include <set>
#include <vector>

namespace gramian::detail {

// For each partition in a product, whether it is whole.
using Coding = std::map<Index, bool>;

// The products that a term adds. `spanned` has the subsets of the earlier terms with the same numeric factors, and
// gains this one's. Needs: a few partitions, in ascending order.
std::vector<Coding> new_codings(const std::vector<Index>& partitions, std::set<std::vector<Index>>& spanned);

}  // namespace gramian::detail
