#include "cuda/dual/sparse_points.hpp"

#include <algorithm>
#include <vector>

namespace gramian::backend::cuda {
namespace {

// Needs: a wait on the stream, before `host` goes.
template <class T>
T* store(const Stream& stream, const std::vector<T>& host, Place place, LargeArray<T>& array) {
  T* kept = array.reserve(std::ssize(host), place);
  place == Place::device ? stream.send(host.data(), std::ssize(host), kept)
                         : static_cast<void>(std::ranges::copy(host, kept));
  return kept;
}

}  // namespace

template <class T>
SparsePoints<T>::SparsePoints(Device& device, const KernelPlan& plan, const Matrix& x, std::span<const Index> rows)
    : device_(device), function_(plan.function), size_(std::ssize(rows)) {
  const SparseMatrix chosen = sparse_rows(x, rows);
  entries_ = std::ssize(chosen.values);
  std::vector<T> values(entries_);
  std::vector<T> half_norms(size_);
  for (Index p = 0; p < size_; ++p) {
    double sum = 0;
    for (Index k = chosen.starts[p]; k < chosen.starts[p + 1]; ++k) {
      values[k] = coordinate<T>(chosen.values[k], 0, plan.scale);
      sum += static_cast<double>(values[k]) * values[k];
    }
    half_norms[p] = static_cast<T>(sum / 2);
  }
  const Stream& stream = device.stream();
  starts_ = stream.upload(chosen.starts);
  half_norms_ = stream.upload(half_norms);
  const Place place = Device::place_for(entries_ * (bytes_of<T> + bytes_of<std::int32_t>));
  points_ = {store(stream, values, place, values_), half_norms_.data(), x.columns(), starts_.data(),
             store(stream, chosen.indices, place, positions_)};
  stream.wait();
}

template <class T>
bool SparsePoints<T>::suits(Index targets, Index sources) const {
  return !by_distance(function_.kind) && entries_ > 0 && targets * sources >= least_library_product &&
         device_.rows_within(points_.dimensions * bytes_of<T>, 8) == 8;
}

template <class T>
void SparsePoints<T>::prepare() {
  if (written_.capacity > 0) return;
  const Index capacity = device_.rows_within(points_.dimensions * bytes_of<T>, most_written_out);
  const Index size = capacity * points_.dimensions;
  device_.stream().zero(written_values_.reserve(size), size);
  written_ = {written_values_.data(), written_norms_.reserve(capacity), capacity};
}

template <class T>
void SparsePoints<T>::add_sum(const SumJob& job, PointRows<T> sources, const Watch& watch) {
  prepare();
  const Stream& stream = device_.stream();
  watch.check();
  for (Index first = 0; first < job.source_count; first += written_.capacity) {
    const SumJob part = job.from_sources(first, std::min(written_.capacity, job.source_count - first));
    spread_points<T>(sources, part.sources, part.source_count, 1, written_, stream);
    add_written_sums(function_, points_, written_, part, stream);
    spread_points<T>(sources, part.sources, part.source_count, 0, written_, stream);
  }
}

template class SparsePoints<float>;
template class SparsePoints<double>;

}  // namespace gramian::backend::cuda
