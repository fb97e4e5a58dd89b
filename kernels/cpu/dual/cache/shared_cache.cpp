#include "cpu/dual/cache/shared_cache.hpp"

#include <algorithm>

#include "common/first_touch.hpp"

namespace gramian::backend::cpu {

template <class T>
SharedCache<T>::SharedCache(const KernelMatrix<T>& matrix)
    : matrix_(matrix),
      stride_(matrix.padded(matrix.size())),
      rows_(matrix.size() * stride_),
      every_point_(first_numbers(matrix.size())),
      slot_of_(matrix.size(), -1) {}

template <class T>
void SharedCache<T>::fetch(std::span<const Index> points, const Watch& watch) {
  std::vector<Index> missing;
  std::vector<T*> rows;
  for (const Index point : points) {
    if (slot_of_[point] >= 0) continue;
    slot_of_[point] = stored_++;
    missing.push_back(point);
    rows.push_back(row(point));
  }
  if (!rows.empty()) touch_huge_pages(std::span(rows[0], rows.size() * stride_), matrix_.threads());
  for (Index first = 0; first < std::ssize(missing); first += matrix_.slab()) {
    const Index count = std::min(matrix_.slab(), std::ssize(missing) - first);
    matrix_.write_rows(every_point_, std::span(missing).subspan(first, count), std::span(rows).subspan(first, count),
                       {}, scratch_, watch);
  }
}

// Whole rows are added eight values to a vector instruction, which beats picking out the targets unless they are fewer
// than an eighth of the points.
template <class T>
void SharedCache<T>::add_sum(const KernelSum& job) const {
  const Index targets = std::ssize(job.targets);
  if (8 * targets < matrix_.size()) {
    for (Index j = 0; j < std::ssize(job.sources); ++j) {
      const T* values = row(job.sources[j]);
      for (Index i = 0; i < targets; ++i) job.sums[i] += job.weights[j] * values[job.targets[i]];
    }
    return;
  }
  std::vector<Index> slots(job.sources.size());
  std::ranges::transform(job.sources, slots.begin(), [&](Index point) { return slot_of_[point]; });
  std::vector<double> whole(matrix_.size());
  parallel_runs(matrix_.threads(), matrix_.size(), 4096, [&](Index first, Index count) {
    matrix_.routines().combine(rows_.data() + first, stride_, 0, slots, job.weights.data(),
                               std::span(whole).subspan(first, count));
  });
  for (Index i = 0; i < targets; ++i) job.sums[i] += whole[job.targets[i]];
}

template <class T>
void SharedCache<T>::square(std::span<const Index> points, T* out) const {
  const Index count = std::ssize(points);
  const Index stride = matrix_.padded(count);
  for (Index i = 0; i < count; ++i) {
    const T* values = row(points[i]);
    for (Index j = 0; j < stride; ++j) out[(i * stride) + j] = j < count ? values[points[j]] : 0;
  }
}

template class SharedCache<float>;
template class SharedCache<double>;

}  // namespace gramian::backend::cpu
