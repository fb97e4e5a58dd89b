#include "cpu/dual/cache/kernel_cache.hpp"

#include <algorithm>

#include "common/first_touch.hpp"
#include "common/rows.hpp"
#include "cpu/mirror.hpp"

namespace gramian::backend::cpu {

template <class T>
KernelCache<T>::KernelCache(const KernelMatrix<T>& matrix, std::span<const Index> points, Index positions, Index slots)
    : matrix_(matrix),
      points_(points),
      slots_(slots),
      stride_(round_up(std::ssize(points), 16)),
      rows_(slots * stride_),
      slot_of_(positions, absent) {}

// Picking values out of long rows is slow, so only the lower triangle is read.
template <class T>
void KernelCache<T>::square(std::span<const Index> positions, T* out, Scratch& scratch) const {
  const Index size = std::ssize(positions);
  const Index stride = matrix_.padded(size);
  std::vector<Index> held;
  std::vector<Index> missing;
  for (Index a = 0; a < size; ++a) (slot_of_[positions[a]] == absent ? missing : held).push_back(a);

  const Index corner_stride = matrix_.padded(std::ssize(missing));
  const Buffer<T> corner(std::ssize(missing) * corner_stride);
  matrix_.square(gather(points_, gather(positions, missing)), corner.data(), scratch);
  for (Index m = 0; m < std::ssize(missing); ++m) {
    for (Index n = 0; n <= m; ++n) out[(missing[m] * stride) + missing[n]] = corner[(m * corner_stride) + n];
  }

  parallel_runs(matrix_.threads(), std::ssize(held), 32, [&](Index first, Index count) {
    for (const Index a : std::span(held).subspan(first, count)) {
      const T* source = row(slot_of_[positions[a]]);
      for (Index b = 0; b <= a; ++b) out[(a * stride) + b] = source[positions[b]];
      for (auto m = std::ranges::upper_bound(missing, a); m != missing.end(); ++m)
        out[(*m * stride) + a] = source[positions[*m]];
    }
  });
  mirror(out, size, stride, matrix_.threads());
}

template <class T>
std::vector<Index> KernelCache<T>::claim_slots(Index count) {
  std::vector<Index> claimed;
  while (std::ssize(claimed) < count && std::ssize(owner_) < slots_) {
    claimed.push_back(std::ssize(owner_));
    owner_.push_back(absent);
    last_used_.push_back(clock_);
  }
  if (!claimed.empty()) touch_huge_pages(std::span(row(claimed[0]), claimed.size() * stride_), matrix_.threads());
  if (const Index more = count - std::ssize(claimed); more > 0) {
    std::vector<Index> by_age = first_numbers(slots_);
    std::ranges::nth_element(by_age, by_age.begin() + more - 1, {}, [&](Index slot) { return last_used_[slot]; });
    for (const Index slot : std::span(by_age).first(more)) {
      slot_of_[owner_[slot]] = absent;
      last_used_[slot] = clock_;
      claimed.push_back(slot);
    }
  }
  return claimed;
}

template <class T>
void KernelCache<T>::add_steps(const WorkingSet& set, std::span<double> gradient, Scratch& scratch,
                               const Watch& watch) {
  ++clock_;
  std::vector<Index> wanted;
  std::vector<Index> sources;
  const auto want = [&](const SetMember& member) {
    wanted.push_back(member.position);
    sources.push_back(member.point);
  };
  for (const SetMember& member : set) {
    if (member.step == 0) continue;
    if (slot_of_[member.position] == absent) {
      want(member);
    } else {
      last_used_[slot_of_[member.position]] = clock_;
    }
  }
  // The empty lanes of the last panel cost nothing to fill, and members that did not move may well move next time.
  const Index room = matrix_.padded(std::ssize(wanted));
  for (const SetMember& member : set) {
    if (member.step == 0 && std::ssize(wanted) < room && slot_of_[member.position] == absent) want(member);
  }

  const std::vector<Index> claimed = claim_slots(std::ssize(wanted));
  std::vector<T*> rows(claimed.size());
  std::ranges::transform(claimed, rows.begin(), [&](Index slot) { return row(slot); });
  // K is symmetric, so the new rows' values in column i can be copied from row i, if that is cached and complete.
  const auto recall = [&, complete = slot_of_.size() == points_.size()](Index position, T* out) {
    if (!complete || slot_of_[position] == absent) return false;
    std::ranges::transform(wanted, out, [known = row(slot_of_[position])](Index other) { return known[other]; });
    return true;
  };
  matrix_.write_rows(points_, sources, rows, recall, scratch, watch);
  for (Index k = 0; k < std::ssize(wanted); ++k) {
    owner_[claimed[k]] = wanted[k];
    slot_of_[wanted[k]] = claimed[k];
  }

  std::vector<Index> slots;
  std::vector<double> steps;
  for (const SetMember& member : set) {
    if (member.step == 0) continue;
    slots.push_back(slot_of_[member.position]);
    steps.push_back(member.step);
  }
  constexpr Index sums_in_cache = 2048;  // 16 KiB of gradient stay in the first-level cache while the rows stream by
  parallel_runs(matrix_.threads(), std::ssize(gradient), sums_in_cache, [&](Index first, Index count) {
    matrix_.routines().combine(rows_.data() + first, stride_, 0, slots, steps.data(), gradient.subspan(first, count));
  });
}

template class KernelCache<float>;
template class KernelCache<double>;

}  // namespace gramian::backend::cpu
