#include "cpu/dual/selection.hpp"

#include <algorithm>

#include "backend/host.hpp"

namespace gramian::backend::cpu {

RoundReport Selector::select(const Variables& problem, const Sides& ends, Index capacity,
                             std::vector<Index>& positions) {
  const Index size = problem.size();
  RoundReport report{.violation = ends.violation()};
  for (Index p = 0; p < size; ++p) report.shrinkable += is_shrinkable(problem[p], ends) ? 1 : 0;
  if (report.violation <= problem.goal) {
    positions.clear();
    return report;
  }

  member_.resize(size);
  kept_.clear();
  for (const Index p : positions) {
    member_[p] = std::ssize(kept_) < capacity / 2 && problem[p].is_free() ? 1 : 0;
    if (member_[p] != 0) kept_.push_back(p);
  }
  positions.clear();
  for (int pick = 0; pick < picks; ++pick) {
    const Index room = std::min(capacity, size) - std::ssize(kept_) - std::ssize(positions);
    if (room > 0) take(problem, ends, pick, pick_quota(pick, room), positions);
  }
  positions.insert(positions.end(), kept_.begin(), kept_.end());
  for (const Index p : positions) member_[p] = 0;
  return report;
}

// Appends the `quota` variables with the smallest keys. Whenever twice that many keys have been collected, the larger
// half is dropped, and later keys must be below the smallest of those dropped.
void Selector::take(const Variables& problem, const Sides& ends, int pick, Index quota, std::vector<Index>& positions) {
  keys_.resize((2 * quota) + 1);
  Index count = 0;
  std::uint64_t bar = no_key;
  const auto keep_best = [&] {
    std::nth_element(keys_.begin(), keys_.begin() + quota, keys_.begin() + count);
    bar = keys_[quota];
    count = quota;
  };
  for (Index p = 0; p < problem.size(); ++p) {
    const std::uint64_t key = pick_key(pick, problem[p], ends, p);
    keys_[count] = key;
    count += static_cast<Index>(key < bar) & static_cast<Index>(member_[p] == 0);
    if (count > 2 * quota) keep_best();
  }
  if (count > quota) keep_best();
  std::sort(keys_.begin(), keys_.begin() + count);
  for (Index k = 0; k < count; ++k) {
    positions.push_back(key_position(keys_[k]));
    member_[positions.back()] = 1;
  }
}

}  // namespace gramian::backend::cpu

namespace gramian::backend {

std::vector<Index> next_working_set(const Variables& problem, const Sides& ends, std::span<const Index> last,
                                    Index capacity) {
  std::vector<Index> positions(last.begin(), last.end());
  cpu::Selector().select(problem, ends, capacity, positions);
  return positions;
}

}  // namespace gramian::backend
