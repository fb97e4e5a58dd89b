#include "ranks/dealing.hpp"

#include <algorithm>
#include <numeric>

namespace gramian::detail {
namespace {

// With fewer variables than this on each rank, a split round is mostly SMO, which one rank does while the others wait.
// It is a judgement: a few working sets' worth.
constexpr Index least_share = 2000;
// Dealing wins while the busiest rank has no more than this multiple of the mean work. It is a judgement of what the
// messages of split rounds would cost instead.
constexpr double tolerable_imbalance = 1.3;

}  // namespace

std::vector<int> deal_problems(std::span<const double> work, int ranks) {
  std::vector order = first_numbers(std::ssize(work));
  std::ranges::stable_sort(order, std::greater{}, [&](Index k) { return work[k]; });
  std::vector<int> owners(work.size());
  std::vector<double> loads(ranks);
  for (const Index k : order) {
    owners[k] = static_cast<int>(std::ranges::min_element(loads) - loads.begin());
    loads[owners[k]] += work[k];
  }
  return owners;
}

void replicate_if_faster(DistributedRows& rows, std::span<const double> work, Index largest) {
  const int ranks = rows.split.ranks();
  if (ranks == 1 || work.size() < 2) return;
  std::vector<double> loads(ranks);
  for (auto next = work.begin(); const int owner : deal_problems(work, ranks)) loads[owner] += *next++;
  const bool even =
      std::ranges::max(loads) <= tolerable_imbalance * std::accumulate(loads.begin(), loads.end(), 0.0) / ranks;
  if ((even || largest < least_share * ranks) && rows.has_room_to_replicate()) rows.replicate();
}

}  // namespace gramian::detail
