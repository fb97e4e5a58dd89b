#include "cpu/dual/kernel_matrix.hpp"

#include <algorithm>
#include <cmath>

#include "common/coordinate_descent.hpp"
#include "common/rows.hpp"

namespace gramian::backend::cpu {
namespace {

// The two variables of a regression's row are neighbours, and share their kernel values.
struct Distinct {
  explicit Distinct(std::span<const Index> listed) : points(listed) {
    if (std::ranges::adjacent_find(listed) == listed.end()) return;
    for (const Index point : listed) {
      if (kept.empty() || kept.back() != point) kept.push_back(point);
      places.push_back(std::ssize(kept) - 1);
    }
    points = kept;
  }
  [[nodiscard]] Index place(Index i) const { return places.empty() ? i : places[i]; }

  std::span<const Index> points;
  std::vector<Index> kept;
  std::vector<Index> places;
};

}  // namespace

template <class T>
KernelMatrix<T>::KernelMatrix(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, Resources resources,
                              const Watch& watch)
    : plan_(plan), x_(x), rows_(rows.begin(), rows.end()), threads_(resources.threads), dot_cost_(x.columns()) {
  if (plan.entry) {
    dot_cost_ = 256;  // a call for each value costs as much as a wide dot product, so such kernels get a cache
    return;
  }
  layout_ = choose_layout(plan, x, rows);
  const Index point_bytes = x.columns() * bytes_of<T>;
  if (layout_ == Layout::very_sparse || size() * point_bytes <= resources.memory / 2) {
    dot_cost_ = table_.emplace(plan, x, rows, layout_, threads_, watch).dot_cost();
    bytes_ = size() * dot_cost_ * bytes_of<T>;
  }
  if (layout_ == Layout::very_sparse) return;
  while (slab_ > 64 && slab_ * point_bytes * threads_ > resources.memory / 8) slab_ /= 2;
  bytes_ += 2 * slab_ * point_bytes * threads_;
}

template <class T>
template <class Use>
void KernelMatrix<T>::with_table(std::span<const Index> points, const Use& use) const {
  if (table_) return use(*table_, points);
  std::vector<Index> rows(points.size());
  std::ranges::transform(points, rows.begin(), [&](Index point) { return rows_[point]; });
  use(PointTable<T>(plan_, x_, rows, layout_, 1, {}), first_numbers(std::ssize(points)));
}

// A cluster works on one thread, so it takes no more points than a neighbourhood has.
template <class T>
bool KernelMatrix<T>::take_as_cluster(std::span<const Index> points, Scratch& scratch) const {
  const bool has_dense_table = table_ && layout_ == Layout::dense && !sources_;
  return has_dense_table && by_distance(plan_.function.kind) && !points.empty() &&
         std::ssize(points) <= max_neighbourhood && scratch.cluster.take(plan_.function, table_->side(), points);
}

// A distance needs the same layout on both sides.
template <class T>
PointTable<T> KernelMatrix<T>::table_of(const Matrix& x) const {
  const std::vector<Index> rows = first_numbers(x.rows());
  return {plan_, x, rows, by_distance(plan_.function.kind) ? layout_ : choose_layout(plan_, x, rows), 1, {}};
}

template <class T>
void KernelMatrix<T>::pack(std::span<const Index> sources, Scratch& scratch) const {
  scratch.sources = sources;
  if (plan_.entry) return;
  const auto pack_from = [&](const PointTable<T>& table, std::span<const Index> places) {
    scratch.side = scratch.panels.pack(table, places, tiles_.width, threads_);
  };
  sources_ ? pack_from(*sources_, sources) : with_table(sources, pack_from);
}

template <class T>
void KernelMatrix<T>::write_values(std::span<const Index> targets, const PanelSide<T>& panels, T* out,
                                   Index stride) const {
  with_table(targets, [&](const PointTable<T>& table, std::span<const Index> places) {
    tiles_.values(plan_.function, table.side(), places, panels, out, stride);
  });
}

template <class T>
void KernelMatrix<T>::write_values(std::span<const Index> targets, const Scratch& scratch, T* out) const {
  const Index columns = std::ssize(scratch.sources);
  if (!plan_.entry) return write_values(targets, scratch.side, out, padded(columns));
  for (Index j = 0; j < padded(columns); ++j) {
    for (Index i = 0; i < std::ssize(targets); ++i) {
      out[(i * padded(columns)) + j] = j < columns ? (*plan_.entry)(rows_[scratch.sources[j]], rows_[targets[i]]) : 0;
    }
  }
}

template <class T>
void KernelMatrix<T>::add_slab(std::span<const Index> targets, const Scratch& scratch, double* sums) const {
  if (!plan_.entry && layout_ != Layout::very_sparse) {
    return with_table(targets, [&](const PointTable<T>& table, std::span<const Index> places) {
      tiles_.sums(plan_.function, table.side(), places, scratch.side, scratch.weights.data(), sums);
    });
  }
  const Index stride = padded(std::ssize(scratch.sources));
  const Buffer<T> tile(std::ssize(targets) * stride);
  write_values(targets, scratch, tile.data());
  for (Index i = 0; i < std::ssize(targets); ++i) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index j = 0; j < stride; ++j) sum += static_cast<double>(scratch.weights[j]) * tile[(i * stride) + j];
    sums[i] += sum;
  }
}

// A task of two million multiplications takes some tens of microseconds, which repays handing it to a thread. Its rows
// are a multiple of 48, which is a whole number of strips and enough to repay fetching the panels.
template <class T>
Index KernelMatrix<T>::task_rows(Index columns) const {
  return round_up(ceil_div(Index{1} << 21, padded(columns) * (dot_cost() + kernel_function_cost)), 48);
}

template <class T>
void KernelMatrix<T>::add_sum(const KernelSum& job, Scratch& scratch, const Watch& watch) const {
  if (const Distinct targets(job.targets); !targets.places.empty()) {
    std::vector<double> sums(targets.points.size());
    add_sum({targets.points, job.sources, job.weights, sums}, scratch, watch);
    for (Index i = 0; i < std::ssize(job.sums); ++i) job.sums[i] += sums[targets.place(i)];
    return;
  }
  if (take_as_cluster(job.targets, scratch)) {
    watch.check();
    return scratch.cluster.add_sum(job.sources, job.weights, job.sums.data());
  }
  for (Index first = 0; first < std::ssize(job.sources); first += slab_) {
    const Index columns = std::min(slab_, std::ssize(job.sources) - first);
    pack(job.sources.subspan(first, columns), scratch);
    T* weights = scratch.weights.reserve(slab_);
    for (Index j = 0; j < padded(columns); ++j) weights[j] = j < columns ? static_cast<T>(job.weights[first + j]) : 0;
    parallel_runs(threads_, std::ssize(job.targets), task_rows(columns), [&](Index row, Index count) {
      watch.check();
      add_slab(job.targets.subspan(row, count), scratch, &job.sums[row]);
    });
  }
}

template <class T>
void KernelMatrix<T>::square(std::span<const Index> points, T* out, Scratch& scratch) const {
  const Index count = std::ssize(points);
  if (count == 0) return;
  if (take_as_cluster(points, scratch)) return scratch.cluster.square(out, padded(count));
  pack(points, scratch);
  parallel_runs(threads_, count, task_rows(count), [&](Index row, Index some) {
    T* values = out + (row * padded(count));
    if (!sources_) return write_values(points.subspan(row, some), scratch, values);
    tiles_.values(plan_.function, sources_->side(), points.subspan(row, some), scratch.side, values, padded(count));
  });
}

template <class T>
void KernelMatrix<T>::write_rows(std::span<const Index> targets, std::span<const Index> sources,
                                 std::span<T* const> rows, const Recall& recall, Scratch& scratch,
                                 const Watch& watch) const {
  const Index columns = std::ssize(sources);
  if (columns == 0) return;
  const Index stride = padded(columns);
  pack(sources, scratch);
  parallel_runs(threads_, std::ssize(targets), round_up(task_rows(columns), 192), [&](Index row, Index count) {
    watch.check();
    // The tile fills from the top with what is computed, and from the bottom with what is recalled.
    const Buffer<T> tile(count * stride);
    std::vector<Index> unknown;
    std::vector<Index> place(count);
    for (Index i = 0, bottom = count - 1; i < count; ++i) {
      if (i > 0 && targets[row + i] == targets[row + i - 1]) {
        place[i] = place[i - 1];
      } else if (recall && recall(row + i, &tile[bottom * stride])) {
        place[i] = bottom--;
      } else {
        place[i] = std::ssize(unknown);
        unknown.push_back(targets[row + i]);
      }
    }
    write_values(unknown, scratch, tile.data());
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < count; ++i) rows[j][row + i] = tile[(place[i] * stride) + j];
    }
  });
}

// The new rows take the lanes, so that each weight of the expansion costs one vector operation.
template <class T>
void KernelMatrix<T>::expand(const Matrix& x, const Expansion& expansion, std::span<double> outputs,
                             const Watch& watch) const {
  constexpr Index rows_at_once = 64;
  constexpr Index points_at_once = 384;
  const std::vector<Index> numbers = first_numbers(std::max(size(), rows_at_once));
  const std::span<const Index> all = numbers;
  const Index width = expansion.outputs();
  // The pairs of many classes far outnumber the points, and come with few rows at a time. So all the rows' kernel
  // values are kept, the threads share out the outputs, and each output's sums go straight to their places.
  constexpr Index outputs_at_once = 1024;
  if (width > std::max(size(), outputs_at_once)) {
    Panels<T> packed;
    const Index stride = padded(std::min(rows_at_once, x.rows()));
    const Buffer<T> tile(size() * stride);
    for (Index row = 0; row < x.rows(); row += rows_at_once) {
      const Index count = std::min(rows_at_once, x.rows() - row);
      write_values(all.first(size()), packed.pack(table_of(x.slice(row, count)), all.first(count), tiles_.width, 1),
                   tile.data(), stride);
      parallel_runs(threads_, width, 16 * outputs_at_once, [&](Index begin, Index run) {
        std::vector<double> sums(padded(count));
        for (Index o = begin; o < begin + run; ++o) {
          const Index from = expansion.starts[o];
          std::ranges::fill(sums, 0);
          tiles_.combine(tile.data(), stride, 0,
                         std::span(expansion.points).subspan(from, expansion.starts[o + 1] - from),
                         expansion.weights.data() + from, sums);
          for (Index i = 0; i < count; ++i) outputs[((row + i) * width) + o] = sums[i];
        }
      });
      watch.reached(row + count, x.rows());
    }
    return;
  }
  const Index grain =
      round_up(ceil_div(Index{1} << 22, (size() + 16) * (dot_cost() + kernel_function_cost)), rows_at_once);
  parallel_runs(threads_, x.rows(), grain, [&](Index begin, Index rows) {
    Panels<T> packed;
    const Buffer<T> tile(points_at_once * rows_at_once);
    std::vector<double> sums(width * rows_at_once);
    std::vector<Index> cursors(width);
    for (Index row = begin; row < begin + rows; row += rows_at_once) {
      const Index count = std::min(rows_at_once, begin + rows - row);
      const PanelSide<T> panels = packed.pack(table_of(x.slice(row, count)), all.first(count), tiles_.width, 1);
      std::ranges::fill(sums, 0);
      std::copy_n(expansion.starts.begin(), width, cursors.begin());
      for (Index first = 0; first < size(); first += points_at_once) {
        watch.check();
        const Index points = std::min(points_at_once, size() - first);
        write_values(all.subspan(first, points), panels, tile.data(), rows_at_once);
        for (Index o = 0; o < width; ++o) {
          const Index from = cursors[o];
          while (cursors[o] < expansion.starts[o + 1] && expansion.points[cursors[o]] < first + points) ++cursors[o];
          if (cursors[o] == from) continue;
          tiles_.combine(tile.data(), rows_at_once, first, std::span(expansion.points).subspan(from, cursors[o] - from),
                         &expansion.weights[from], std::span(sums).subspan(o * rows_at_once, padded(count)));
        }
      }
      for (Index i = 0; i < count; ++i) {
        for (Index o = 0; o < width; ++o) outputs[((row + i) * width) + o] = sums[(o * rows_at_once) + i];
      }
    }
    if (on_calling_thread()) watch.reached(begin + rows, x.rows());
  });
}

template <class T>
void KernelMatrix<T>::write_columns(const Matrix& x, T* out, Index stride, Panels<T>& panels) const {
  const std::vector<Index> numbers = first_numbers(std::max(size(), x.rows()));
  const std::span rows = std::span(numbers).first(x.rows());
  const PanelSide<T> side = panels.pack(table_of(x), rows, tiles_.width, 1);
  write_values(std::span(numbers).first(size()), side, out, stride);
  // The clamps in the vector functions swallow a NaN.
  for (const Index i : rows) {
    if (std::isfinite(side.half_norms[i])) continue;
    for (Index j = 0; j < size(); ++j) out[(j * stride) + i] = NAN;
  }
}

template <class T>
void KernelMatrix<T>::write(const Matrix& x, double gain, double* out, const Watch& watch) const {
  constexpr Index rows_at_once = 32;
  parallel_runs(threads_, x.rows(), rows_at_once, [&](Index first, Index count) {
    watch.check();
    Panels<T> panels;
    const Buffer<T> tile(size() * rows_at_once);
    write_columns(x.slice(first, count), tile.data(), rows_at_once, panels);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < size(); ++j) out[((first + i) * size()) + j] = gain * tile[(j * rows_at_once) + i];
    }
    if (on_calling_thread()) watch.reached(first + count, x.rows());
  });
}

template class KernelMatrix<float>;
template class KernelMatrix<double>;

}  // namespace gramian::backend::cpu
