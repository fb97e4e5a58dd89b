#include "engines/dual/dealing.hpp"

#include <algorithm>
#include <numeric>

namespace gramian::detail {
namespace {

// With fewer variables than this on a rank, a round is mostly SMO, which one rank does while the others wait.
constexpr Index least_share = 2000;

double work_of(const KernelRows& rows, Index size) {
  return static_cast<double>(size) * static_cast<double>(rows.streams ? 1 : size);
}

}  // namespace

std::vector<int> deal_problems(const KernelRows& rows, std::span<const Index> sizes, int ranks) {
  std::vector order = first_numbers(std::ssize(sizes));
  std::ranges::stable_sort(order, std::greater{}, [&](Index k) { return sizes[k]; });
  std::vector<int> owners(sizes.size());
  std::vector<double> loads(ranks);
  for (const Index k : order) {
    owners[k] = static_cast<int>(std::ranges::min_element(loads) - loads.begin());
    loads[owners[k]] += work_of(rows, sizes[k]);
  }
  return owners;
}

bool should_deal(const KernelRows& rows, std::span<const Index> sizes) {
  const Group& group = rows.split.group;
  if (group.is_alone() || sizes.size() < 2) return false;
  const std::vector owners = deal_problems(rows, sizes, group.size());
  std::vector<double> loads(group.size());
  for (Index k = 0; k < std::ssize(sizes); ++k) loads[owners[k]] += work_of(rows, sizes[k]);
  const bool even = std::ranges::max(loads) <= 1.3 * std::accumulate(loads.begin(), loads.end(), 0.0) / group.size();
  const bool small = std::ranges::max(sizes) < least_share * group.size();
  return (even || small) && group.all(rows.split.total() * rows.row_bytes <= rows.room_for_rows());
}

}  // namespace gramian::detail
