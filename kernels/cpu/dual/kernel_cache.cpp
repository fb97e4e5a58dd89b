#include "cpu/dual/kernel_cache.hpp"

#include <algorithm>

#include "common/rows.hpp"

namespace gramian::backend::cpu {

template <class T>
LineCache<T>::LineCache(const KernelMatrix<T>& matrix, std::span<const Index> points, Index positions, Index slots)
    : matrix_(matrix),
      points_(points),
      slots_(slots),
      stride_(round_up(std::ssize(points), 16)),
      lines_(slots * stride_),
      slot_of_(positions, absent) {}

template <class T>
void LineCache<T>::square(std::span<const Index> positions, T* out, Scratch& scratch) const {
  const Index size = std::ssize(positions);
  const Index stride = matrix_.padded(size);
  std::vector<Index> held;
  std::vector<Index> missing;
  std::vector<Index> missing_points;
  for (Index a = 0; a < size; ++a) (slot_of_[positions[a]] == absent ? missing : held).push_back(a);
  missing_points.reserve(missing.size());
  for (const Index a : missing) missing_points.push_back(points_[positions[a]]);

  const Index corner_stride = matrix_.padded(std::ssize(missing));
  const Buffer<T> corner(std::ssize(missing) * corner_stride);
  matrix_.square(missing_points, corner.data(), scratch);

  parallel_runs(matrix_.threads(), std::ssize(held), 32, [&](Index first, Index count) {
    for (const Index a : std::span(held).subspan(first, count)) {
      const T* source = line(slot_of_[positions[a]]);
      for (Index b = 0; b < size; ++b) out[(a * stride) + b] = source[positions[b]];
    }
  });
  for (Index m = 0; m < std::ssize(missing); ++m) {
    T* target = out + (missing[m] * stride);
    for (const Index b : held) target[b] = out[(b * stride) + missing[m]];
    for (Index n = 0; n < std::ssize(missing); ++n) target[missing[n]] = corner[(m * corner_stride) + n];
  }
  for (Index a = 0; a < size; ++a) std::fill(out + (a * stride) + size, out + ((a + 1) * stride), T{0});
}

template <class T>
std::vector<Index> LineCache<T>::claim_slots(Index count) {
  std::vector<Index> claimed;
  while (std::ssize(claimed) < count && std::ssize(owner_) < slots_) {
    claimed.push_back(std::ssize(owner_));
    owner_.push_back(absent);
    last_used_.push_back(clock_);
  }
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
void LineCache<T>::apply(std::span<const Index> moved, std::span<const double> steps, std::span<const Index> likely,
                         const std::function<Index(Index)>& source_of, std::span<double> gradient, Scratch& scratch,
                         const Watch& watch) {
  ++clock_;
  std::vector<Index> wanted;
  for (const Index position : moved) {
    if (slot_of_[position] == absent) {
      wanted.push_back(position);
    } else {
      last_used_[slot_of_[position]] = clock_;
    }
  }
  const Index room = matrix_.padded(std::ssize(wanted));
  for (const Index position : likely) {
    if (std::ssize(wanted) < room && slot_of_[position] == absent) wanted.push_back(position);
  }

  std::vector<Index> sources;
  std::vector<T*> lines;
  const std::vector<Index> claimed = claim_slots(std::ssize(wanted));
  for (Index k = 0; k < std::ssize(wanted); ++k) {
    sources.push_back(source_of(wanted[k]));
    lines.push_back(line(claimed[k]));
  }
  // K is symmetric, so a whole line has its point's value in every other.
  const auto recall = [&, whole = slot_of_.size() == points_.size()](Index position, T* out) {
    if (!whole || slot_of_[position] == absent) return false;
    std::ranges::transform(wanted, out, [known = line(slot_of_[position])](Index other) { return known[other]; });
    return true;
  };
  matrix_.write_lines(points_, sources, lines, recall, scratch, watch);
  for (Index k = 0; k < std::ssize(wanted); ++k) {
    owner_[claimed[k]] = wanted[k];
    slot_of_[wanted[k]] = claimed[k];
  }

  std::vector<Index> slots;
  for (const Index position : moved) slots.push_back(slot_of_[position]);
  parallel_runs(matrix_.threads(), std::ssize(gradient), 2048, [&](Index first, Index count) {
    matrix_.routines().combine(lines_.data() + first, stride_, 0, slots, steps.data(), gradient.subspan(first, count));
  });
}

template class LineCache<float>;
template class LineCache<double>;

}  // namespace gramian::backend::cpu
