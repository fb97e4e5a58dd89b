#include "cpu/kernel_matrix.hpp"

#include <algorithm>
#include <cmath>

#include "common/rows.hpp"

namespace gramian::backend::cpu {
namespace {

// Sources packed at a time.
constexpr Index slab = 512;

}  // namespace

template <class T>
KernelMatrix<T>::KernelMatrix(const KernelPlan& plan, const MatrixView& x, std::span<const Index> rows, int threads,
                              const Watch& watch)
    : plan_(plan), table_(plan, x, rows, threads, watch), threads_(threads) {}

// Some tens of microseconds of work, in whole strips, and enough rows to repay fetching the panels.
template <class T>
Index KernelMatrix<T>::task_rows(Index columns) const {
  return round_up(ceil_div(Index{1} << 21, padded(columns) * (dot_cost() + 16)), 48);
}

template <class T>
void KernelMatrix<T>::add_sum(const KernelSum& job, Scratch& scratch, const Watch& watch) const {
  for (Index first = 0; first < std::ssize(job.sources); first += slab) {
    const Index columns = std::min(slab, std::ssize(job.sources) - first);
    const PanelSide<T> panels =
        scratch.panels.pack(table_, job.sources.subspan(first, columns), tiles_.width, threads_);
    T* weights = scratch.weights.reserve(slab);
    for (Index j = 0; j < padded(columns); ++j) weights[j] = j < columns ? static_cast<T>(job.weights[first + j]) : 0;
    parallel_runs(threads_, std::ssize(job.targets), task_rows(columns), [&](Index row, Index count) {
      watch.check();
      tiles_.sums(plan_.function, table_.side(), job.targets.subspan(row, count), panels, weights, &job.sums[row]);
    });
  }
}

template <class T>
void KernelMatrix<T>::square(std::span<const Index> points, T* out, Scratch& scratch) const {
  const Index size = std::ssize(points);
  if (size == 0) return;
  const PanelSide<T> panels = scratch.panels.pack(table_, points, tiles_.width, threads_);
  parallel_runs(threads_, size, task_rows(size), [&](Index row, Index count) {
    tiles_.values(plan_.function, table_.side(), points.subspan(row, count), panels, out + (row * padded(size)),
                  padded(size));
  });
}

template <class T>
void KernelMatrix<T>::write_lines(std::span<const Index> targets, std::span<const Index> sources,
                                  std::span<T* const> lines, Scratch& scratch, const Watch& watch) const {
  const Index columns = std::ssize(sources);
  if (columns == 0) return;
  const Index stride = padded(columns);
  const PanelSide<T> panels = scratch.panels.pack(table_, sources, tiles_.width, threads_);
  parallel_runs(threads_, std::ssize(targets), round_up(task_rows(columns), 96), [&](Index row, Index count) {
    watch.check();
    const Buffer<T> tile(count * stride);
    tiles_.values(plan_.function, table_.side(), targets.subspan(row, count), panels, tile.data(), stride);
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < count; ++i) lines[j][row + i] = tile[(i * stride) + j];
    }
  });
}

// The new rows take the lanes, so that each weight of the expansion costs one vector operation.
template <class T>
void KernelMatrix<T>::expand(const MatrixView& x, const Expansion& expansion, std::span<double> outputs,
                             const Watch& watch) const {
  constexpr Index rows_at_once = 64;
  constexpr Index points_at_once = 384;
  const std::vector<Index> numbers = first_numbers(std::max(table_.size(), rows_at_once));
  const std::span<const Index> all = numbers;
  const Index width = expansion.outputs();
  const Index grain = round_up(ceil_div(Index{1} << 22, (table_.size() + 16) * (dot_cost() + 16)), rows_at_once);
  parallel_runs(threads_, x.rows(), grain, [&](Index begin, Index rows) {
    Panels<T> packed;
    const Buffer<T> tile(points_at_once * rows_at_once);
    std::vector<double> sums(width * rows_at_once);
    std::vector<Index> cursors(width);
    for (Index row = begin; row < begin + rows; row += rows_at_once) {
      const Index count = std::min(rows_at_once, begin + rows - row);
      const PointTable<T> batch(plan_, x.slice(row, count), all.first(count), 1, watch);
      const PanelSide<T> panels = packed.pack(batch, all.first(count), tiles_.width, 1);
      std::ranges::fill(sums, 0);
      std::copy_n(expansion.starts.begin(), width, cursors.begin());
      for (Index first = 0; first < table_.size(); first += points_at_once) {
        watch.check();
        const Index points = std::min(points_at_once, table_.size() - first);
        tiles_.values(plan_.function, table_.side(), all.subspan(first, points), panels, tile.data(), rows_at_once);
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
void KernelMatrix<T>::write_columns(const MatrixView& x, T* out, Index stride, Panels<T>& panels) const {
  const std::vector<Index> numbers = first_numbers(std::max(table_.size(), x.rows()));
  const std::span rows = std::span(numbers).first(x.rows());
  const PanelSide<T> side = panels.pack(PointTable<T>(plan_, x, rows, 1, {}), rows, tiles_.width, 1);
  tiles_.values(plan_.function, table_.side(), std::span(numbers).first(table_.size()), side, out, stride);
  // The clamps in the vector functions swallow a NaN.
  for (const Index i : rows) {
    if (std::isfinite(side.half_norms[i])) continue;
    for (Index j = 0; j < table_.size(); ++j) out[(j * stride) + i] = NAN;
  }
}

template <class T>
void KernelMatrix<T>::write(const MatrixView& x, double gain, double* out, const Watch& watch) const {
  constexpr Index rows_at_once = 32;
  const Index size = table_.size();
  parallel_runs(threads_, x.rows(), rows_at_once, [&](Index first, Index count) {
    watch.check();
    Panels<T> panels;
    const Buffer<T> tile(size * rows_at_once);
    write_columns(x.slice(first, count), tile.data(), rows_at_once, panels);
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < size; ++j) out[((first + i) * size) + j] = gain * tile[(j * rows_at_once) + i];
    }
    if (on_calling_thread()) watch.reached(first + count, x.rows());
  });
}

template class KernelMatrix<float>;
template class KernelMatrix<double>;

}  // namespace gramian::backend::cpu
