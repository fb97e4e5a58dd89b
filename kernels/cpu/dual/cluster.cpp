#include "cpu/dual/cluster.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gramian::backend::cpu {
namespace {

// Sources that are packed at a time, so that their panels stay in the first-level cache.
constexpr Index packed_sources = 256;

template <Metric metric, class T>
T agreed_distance(const T* a, const T* b, const std::vector<T>& agreed) {
  const T* mask = agreed.data();
  const Index dimensions = std::ssize(agreed);
  T sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index k = 0; k < dimensions; ++k) {
    const T apart = mask[k] != 0 ? a[k] - b[k] : 0;
    sum += metric == Metric::squares ? apart * apart : std::abs(apart);
  }
  return sum;
}

}  // namespace

template <class T>
bool Cluster<T>::take(const KernelFunction& function, const RowSide<T>& table, std::span<const Index> points) {
  function_ = function;
  table_ = table;
  points_ = points;
  agreed_.assign(table.dimensions, 1);
  T* agreed = agreed_.data();
  const T* first = coordinates(points[0]);
  for (const Index point : points) {
    const T* other = coordinates(point);
#pragma omp simd
    for (Index k = 0; k < table.dimensions; ++k) agreed[k] = other[k] == first[k] ? agreed[k] : 0;
  }
  varying_.clear();
  for (Index k = 0; k < table.dimensions; ++k) {
    if (agreed[k] == 0) varying_.push_back(k);
  }
  if (varying_.empty() || 4 * std::ssize(varying_) > 3 * table.dimensions) return false;

  T* row = rows_.reserve(std::ssize(points) * std::ssize(varying_));
  for (const Index point : points) {
    for (const Index k : varying_) *row++ = coordinates(point)[k];
  }
  while (numbers_.size() < points.size()) numbers_.push_back(std::ssize(numbers_));
  const Index most = round_up(std::max(std::ssize(points), packed_sources), tiles_.width);
  std::fill_n(zeros_.reserve(most), most, T{0});
  panels_.reserve(most * std::ssize(varying_));
  return true;
}

template <class T>
PanelSide<T> Cluster<T>::pack(std::span<const Index> points) {
  const Index width = tiles_.width;
  const Index count = std::ssize(points);
  T* panel = panels_.data();
  for (Index first = 0; first < count; first += width, panel += width * std::ssize(varying_)) {
    for (Index j = 0; j < width; ++j) {
      const T* point = coordinates(points[std::min(first + j, count - 1)]);  // the last stands in for the padding
      for (T* lane = panel + j; const Index k : varying_) *std::exchange(lane, lane + width) = point[k];
    }
  }
  return {count, panels_.data(), zeros_.data()};
}

template <class T>
void Cluster<T>::add_sum(std::span<const Index> sources, std::span<const double> weights, double* sums) {
  const auto distance = metric_of(function_.kind) == Metric::squares ? agreed_distance<Metric::squares, T>
                                                                     : agreed_distance<Metric::blocks, T>;
  T* packed_weights = weights_.reserve(packed_sources);
  for (Index first = 0; first < std::ssize(sources); first += packed_sources) {
    const Index count = std::min(packed_sources, std::ssize(sources) - first);
    for (Index j = 0; j < count; ++j) {
      const T apart = distance(coordinates(points_[0]), coordinates(sources[first + j]), agreed_);
      packed_weights[j] = static_cast<T>(weights[first + j]) * (apart == 0 ? 1 : std::exp2(-apart));
    }
    std::fill(packed_weights + count, packed_weights + round_up(count, tiles_.width), T{0});
    tiles_.sums(function_, side(), std::span(numbers_).first(points_.size()), pack(sources.subspan(first, count)),
                packed_weights, sums);
  }
}

template <class T>
void Cluster<T>::square(T* out, Index stride) {
  tiles_.values(function_, side(), std::span(numbers_).first(points_.size()), pack(points_), out, stride);
}

template class Cluster<float>;
template class Cluster<double>;

}  // namespace gramian::backend::cpu
