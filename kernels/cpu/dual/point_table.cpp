#include "cpu/dual/point_table.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "common/first_touch.hpp"
#include "common/parallel.hpp"
#include "common/rows.hpp"

namespace gramian::backend::cpu {
namespace {

// A sparse product loads a vector for each multiplication, where a dense one keeps it in a register.
constexpr Index sparse_penalty = 3;

Index count_nonzeros(const KernelPlan& plan, const Matrix& x, Index row) {
  Index count = 0;
  for_each_in_row(x, row, [&](Index c, double value) { count += value != plan.shift[c] ? 1 : 0; });
  return count;
}

}  // namespace

// The layout is judged from 64 evenly spaced rows, since a wrong guess costs only time.
Layout choose_layout(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows) {
  if (plan.keeps_sparse(x)) return Layout::very_sparse;
  if (by_distance(plan.function.kind) || x.columns() > std::numeric_limits<std::int32_t>::max()) return Layout::dense;
  const Index samples = std::min<Index>(std::ssize(rows), 64);
  Index nonzeros = 0;
  for (Index s = 0; s < samples; ++s) nonzeros += count_nonzeros(plan, x, rows[s * std::ssize(rows) / samples]);
  if (x.columns() > 1024 && Matrix::is_very_sparse(nonzeros, samples * x.columns())) return Layout::very_sparse;
  return nonzeros * sparse_penalty < samples * x.columns() ? Layout::sparse : Layout::dense;
}

template <class T>
Index write_nonzeros(const KernelPlan& plan, const Matrix& x, Index row, bool every, T* values,
                     std::int32_t* positions) {
  Index count = 0;
  for_each_in_row(x, row, [&](Index c, double value) {
    values[count] = coordinate<T>(value, plan.shift[c], plan.scale);
    positions[count] = static_cast<std::int32_t>(c);
    count += every || value != plan.shift[c] ? 1 : 0;
  });
  return count;
}

template <class T>
T half_norm(const T* values, Index count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index k = 0; k < count; ++k) sum += static_cast<double>(values[k]) * values[k];
  return static_cast<T>(sum / 2);
}

template <class T>
PointTable<T>::PointTable(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, Layout layout,
                          int threads, const Watch& watch)
    : layout_(layout), size_(std::ssize(rows)), dimensions_(x.columns()), half_norms_(size_) {
  if (layout != Layout::dense) {
    fill_sparse(plan, x, rows, threads, watch);
  } else {
    fill_dense(plan, x, rows, threads, watch);
  }
}

template <class T>
void PointTable<T>::fill_dense(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, int threads,
                               const Watch& watch) {
  touch_huge_pages(std::span(values_.reserve(size_ * dimensions_), size_ * dimensions_), threads);
  parallel_runs(threads, size_, rows_per_task(dimensions_), [&](Index first, Index count) {
    watch.check();
    const double* shift = plan.shift.data();
    const double scale = plan.scale;
    for (Index p = first; p < first + count; ++p) {
      T* point = &values_[p * dimensions_];
      for_each_in_row(x, rows[p], [=](Index c, double value) { point[c] = coordinate<T>(value, shift[c], scale); });
      half_norms_[p] = half_norm(point, dimensions_);
    }
  });
}

template <class T>
void PointTable<T>::fill_sparse(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, int threads,
                                const Watch& watch) {
  const bool listed = plan.keeps_sparse(x);
  const Index grain = rows_per_task(listed ? x.row_length() : dimensions_);
  starts_.assign(size_ + 1, 0);
  parallel_runs(threads, size_, grain, [&](Index first, Index count) {
    watch.check();
    for (Index p = first; p < first + count; ++p)
      starts_[p + 1] = listed ? x.nonzeros(rows[p]).size() : count_nonzeros(plan, x, rows[p]);
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  values_.reserve(starts_.back() + 1);
  positions_.reserve(starts_.back() + 1);
  parallel_runs(threads, size_, grain, [&](Index first, Index count) {
    watch.check();
    const Buffer<T> values(listed ? 0 : dimensions_);
    const Buffer<std::int32_t> positions(listed ? 0 : dimensions_);
    for (Index p = first; p < first + count; ++p) {
      const Index nonzeros = starts_[p + 1] - starts_[p];
      T* point = &values_[starts_[p]];
      if (listed) {
        const Nonzeros given = x.nonzeros(rows[p]);
        for (Index k = 0; k < nonzeros; ++k) point[k] = coordinate<T>(given.values[k], 0, plan.scale);
        std::ranges::copy(given.columns, &positions_[starts_[p]]);
      } else {
        write_nonzeros(plan, x, rows[p], false, values.data(), positions.data());
        std::copy_n(values.data(), nonzeros, point);
        std::copy_n(positions.data(), nonzeros, &positions_[starts_[p]]);
      }
      half_norms_[p] = half_norm(point, nonzeros);
    }
  });
}

template <class T>
RowSide<T> PointTable<T>::side() const {
  return {dimensions_, values_.data(), half_norms_.data(), starts_.empty() ? nullptr : starts_.data(),
          positions_.data()};
}

template <class T>
Index PointTable<T>::dot_cost() const {
  return starts_.empty() ? dimensions_ : sparse_penalty * starts_.back() / std::max<Index>(size_, 1);
}

template <class T>
PanelSide<T> Panels<T>::pack(const PointTable<T>& table, std::span<const Index> points, Index width, int threads) {
  const RowSide<T> side = table.side();
  const Index dimensions = side.dimensions;
  const Index padded = round_up(std::ssize(points), width);
  std::fill_n(half_norms_.reserve(padded), padded, T{0});
  for (Index j = 0; j < std::ssize(points); ++j) half_norms_[j] = side.half_norms[points[j]];
  if (table.layout() == Layout::very_sparse) {
    scatter(side, points);
    return {std::ssize(points), nullptr, half_norms_.data(), &scattered_};
  }
  values_.reserve(padded * dimensions);
  const Index grain = round_up(rows_per_task(dimensions), width);
  parallel_runs(threads, std::ssize(points), grain, [&](Index first, Index count) {
    const Index unwritten = side.starts == nullptr ? count / width * width : 0;
    std::fill(values_.data() + ((first + unwritten) * dimensions),
              values_.data() + ((first + round_up(count, width)) * dimensions), T{0});
    for (Index j = first; j < first + count; ++j) {
      const Index point = points[j];
      T* lane = &values_[(j / width * width * dimensions) + (j % width)];
      if (side.starts == nullptr) {
        for (Index k = 0; k < dimensions; ++k) lane[k * width] = side.values[(point * dimensions) + k];
      } else {
        for (Index k = side.starts[point]; k < side.starts[point + 1]; ++k) {
          lane[side.positions[k] * width] = side.values[k];
        }
      }
    }
  });
  return {std::ssize(points), values_.data(), half_norms_.data()};
}

// A counting sort that touches only the coordinates in use.
template <class T>
void Panels<T>::scatter(const RowSide<T>& side, std::span<const Index> points) {
  auto& [runs, used, entries, sizes] = scattered_;
  for (const std::int32_t coordinate : used) runs[coordinate] = {};
  used.clear();
  runs.resize(side.dimensions);
  for (const Index point : points) {
    for (Index k = side.starts[point]; k < side.starts[point + 1]; ++k) {
      if (runs[side.positions[k]].end++ == 0) used.push_back(side.positions[k]);
    }
  }
  Index total = 0;
  for (const std::int32_t coordinate : used) {
    const auto begin = static_cast<std::int32_t>(std::exchange(total, total + runs[coordinate].end));
    runs[coordinate] = {begin, begin};
  }
  if (total > std::numeric_limits<std::int32_t>::max()) throw Error("the support vectors have over 2^31 nonzeros");
  entries.resize(total);
  sizes.assign(points.size(), 0);
  for (std::int32_t j = 0; j < std::ssize(points); ++j) {
    for (Index k = side.starts[points[j]]; k < side.starts[points[j] + 1]; ++k) {
      entries[runs[side.positions[k]].end++] = {j, side.values[k]};
      sizes[j] += std::abs(side.values[k]);
    }
  }
}

template Index write_nonzeros(const KernelPlan&, const Matrix&, Index, bool, float*, std::int32_t*);
template Index write_nonzeros(const KernelPlan&, const Matrix&, Index, bool, double*, std::int32_t*);
template float half_norm(const float*, Index);
template double half_norm(const double*, Index);
template class PointTable<float>;
template class PointTable<double>;
template class Panels<float>;
template class Panels<double>;

}  // namespace gramian::backend::cpu
