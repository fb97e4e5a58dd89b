#include "cpu/dual/shared_cache.hpp"

#include <algorithm>

namespace gramian::backend::cpu {

template <class T>
SharedLines<T>::SharedLines(const KernelMatrix<T>& matrix)
    : matrix_(matrix),
      stride_(matrix.padded(matrix.size())),
      lines_(matrix.size() * stride_),
      every_point_(first_numbers(matrix.size())),
      slot_of_(matrix.size(), -1) {}

template <class T>
void SharedLines<T>::fetch(std::span<const Index> points, const Watch& watch) {
  std::vector<Index> missing;
  std::vector<T*> lines;
  for (const Index point : points) {
    if (slot_of_[point] >= 0) continue;
    slot_of_[point] = stored_++;
    missing.push_back(point);
    lines.push_back(line(point));
  }
  for (Index first = 0; first < std::ssize(missing); first += matrix_.slab()) {
    const Index count = std::min(matrix_.slab(), std::ssize(missing) - first);
    matrix_.write_lines(every_point_, std::span(missing).subspan(first, count), std::span(lines).subspan(first, count),
                        {}, scratch_, watch);
  }
}

// Adding whole lines takes vector instructions, and beats picking out the targets unless they are few.
template <class T>
void SharedLines<T>::add_sum(const KernelSum& job) const {
  const Index targets = std::ssize(job.targets);
  if (8 * targets < matrix_.size()) {
    for (Index j = 0; j < std::ssize(job.sources); ++j) {
      const T* values = line(job.sources[j]);
      for (Index i = 0; i < targets; ++i) job.sums[i] += job.weights[j] * values[job.targets[i]];
    }
    return;
  }
  std::vector<Index> slots(job.sources.size());
  std::ranges::transform(job.sources, slots.begin(), [&](Index point) { return slot_of_[point]; });
  std::vector<double> whole(matrix_.size());
  parallel_runs(matrix_.threads(), matrix_.size(), 4096, [&](Index first, Index count) {
    matrix_.routines().combine(lines_.data() + first, stride_, 0, slots, job.weights.data(),
                               std::span(whole).subspan(first, count));
  });
  for (Index i = 0; i < targets; ++i) job.sums[i] += whole[job.targets[i]];
}

template <class T>
void SharedLines<T>::square(std::span<const Index> points, T* out) const {
  const Index count = std::ssize(points);
  const Index stride = matrix_.padded(count);
  for (Index i = 0; i < count; ++i) {
    const T* values = line(points[i]);
    for (Index j = 0; j < stride; ++j) out[(i * stride) + j] = j < count ? values[points[j]] : 0;
  }
}

template class SharedLines<float>;
template class SharedLines<double>;

}  // namespace gramian::backend::cpu
