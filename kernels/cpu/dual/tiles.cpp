#include "cpu/dual/tiles.hpp"

#include "common/formulas.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dual/tiles.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gramian::backend::cpu::HWY_NAMESPACE {
namespace {

// Six rows by two vectors is twelve accumulators: enough to hide the latency of two FMA units, in 16 registers.
constexpr Index strip_rows = 6;
template <class T>
constexpr Index width = 2 * lanes<T>;
constexpr Index most_columns = 256;
constexpr Index sparse_panels = 4;

template <class T>
using Strip = std::array<const T*, strip_rows>;

// The last row stands in for those that are missing.
template <class T>
HWY_INLINE Strip<T> strip_of(const RowSide<T>& side, std::span<const Index> rows) {
  Strip<T> strip{};
  for (Index r = 0; r < strip_rows; ++r)
    strip[r] = side.values + (rows[std::min(r, std::ssize(rows) - 1)] * side.dimensions);
  return strip;
}

// out[r * stride + j] = ⟨rows[r], panel point j⟩, for one panel. Meanwhile it fetches the rows `ahead`, if there are
// any.
template <Metric metric, class T>
HWY_INLINE void dense_dots(const Strip<T>& rows, const Strip<T>* ahead, const T* panel, Index dimensions, T* out,
                           Index stride) {
  constexpr Index cache_line = 64 / bytes_of<T>;
  const Tag<T> d;
  Vec<T> left[strip_rows];
  Vec<T> right[strip_rows];
#pragma GCC unroll 6
  for (Index r = 0; r < strip_rows; ++r) left[r] = right[r] = hn::Zero(d);
  const auto add = [&](Index k) HWY_ATTR {
    const auto a = hn::Load(d, panel + (k * width<T>));
    const auto b = hn::Load(d, panel + (k * width<T>)+lanes<T>);
#pragma GCC unroll 6
    for (Index r = 0; r < strip_rows; ++r) {
      const auto x = hn::Set(d, rows[r][k]);
      left[r] = add_coordinate<metric>(left[r], x, a);
      right[r] = add_coordinate<metric>(right[r], x, b);
    }
  };
  Index k = 0;
  while (ahead != nullptr && k + cache_line <= dimensions) {
    for (const T* row : *ahead) __builtin_prefetch(row + k, 0, 2);
#pragma GCC unroll 2
    for (const Index end = k + cache_line; k < end; ++k) add(k);
  }
#pragma GCC unroll 2
  for (; k < dimensions; ++k) add(k);
#pragma GCC unroll 6
  for (Index r = 0; r < strip_rows; ++r) {
    hn::Store(left[r], d, out + (r * stride));
    hn::Store(right[r], d, out + (r * stride) + lanes<T>);
  }
}

// out[j] = ⟨sparse row, panel point j⟩, for `count` panels side by side. A distance needs every coordinate listed.
template <Metric metric, Index count, class T>
HWY_INLINE void sparse_dots(const RowSide<T>& side, Index row, const T* panels, T* out) {
  const Tag<T> d;
  const Index panel_size = side.dimensions * width<T>;
  Vec<T> dots[2 * count];
#pragma GCC unroll 8
  for (Index v = 0; v < 2 * count; ++v) dots[v] = hn::Zero(d);
  for (Index k = side.starts[row]; k < side.starts[row + 1]; ++k) {
    const auto x = hn::Set(d, side.values[k]);
    const T* run = panels + (side.positions[k] * width<T>);
#pragma GCC unroll 8
    for (Index v = 0; v < 2 * count; ++v) {
      dots[v] = add_coordinate<metric>(dots[v], x, hn::Load(d, run + (v / 2 * panel_size) + (v % 2 * lanes<T>)));
    }
  }
#pragma GCC unroll 8
  for (Index v = 0; v < 2 * count; ++v) hn::Store(dots[v], d, out + (v * lanes<T>));
}

// The dot products of the first strip of rows with `columns` panel points, most_columns apart in `out`.
// A table of wide rows outgrows the caches, so the next strip is fetched beside the work on this one.
template <Metric metric, class T>
HWY_NOINLINE void strip_dots(const RowSide<T>& side, std::span<const Index> rows, const T* panels, Index columns,
                             T* out) {
  const Index dimensions = side.dimensions;
  if (side.starts == nullptr) {
    const bool fetches = dimensions >= 64 && std::ssize(rows) > strip_rows;
    const Strip<T> strip = strip_of(side, rows);
    const Strip<T> next = fetches ? strip_of(side, rows.subspan(strip_rows)) : strip;
    for (Index j = 0; j < columns; j += width<T>) {
      dense_dots<metric>(strip, fetches && j == 0 ? &next : nullptr, panels + (j * dimensions), dimensions, out + j,
                         most_columns);
    }
    return;
  }
  for (const Index row : rows.first(std::min(strip_rows, std::ssize(rows)))) {
    Index j = 0;
    for (; j + (sparse_panels * width<T>) <= columns; j += sparse_panels * width<T>) {
      sparse_dots<metric, sparse_panels>(side, row, panels + (j * dimensions), out + j);
    }
    for (; j < columns; j += width<T>) sparse_dots<metric, 1>(side, row, panels + (j * dimensions), out + j);
    out += most_columns;
  }
}

// Panel points that stay in cache while the rows stream past: L2 for dense rows, and L1, if they fit, for sparse.
template <class T>
Index block_columns(const RowSide<T>& side) {
  const bool sparse = side.starts != nullptr;
  const Index step = sparse ? sparse_panels * width<T> : width<T>;
  const Index fit = (sparse ? 32 << 10 : 208 << 10) / (side.dimensions * bytes_of<T>);
  return std::clamp(fit / step * step, step, most_columns);
}

// Calls finish(i, first column, columns, dots) for each row and block of columns, with the dots still in L1.
template <KernelKind kind, class T, class Finish>
HWY_INLINE void for_each_strip(const RowSide<T>& side, std::span<const Index> rows, const PanelSide<T>& panels,
                               const Finish& finish) {
  HWY_ALIGN T dots[strip_rows * most_columns];
  const Index padded = round_up(panels.count, width<T>);
  const Index block = block_columns(side);
  for (Index first = 0; first < padded; first += block) {
    const Index columns = std::min(block, padded - first);
    for (Index i = 0; i < std::ssize(rows); i += strip_rows) {
      const Index count = std::min(strip_rows, std::ssize(rows) - i);
      strip_dots<metric_of(kind)>(side, rows.subspan(i), panels.values + (first * side.dimensions), columns, dots);
      for (Index r = 0; r < count; ++r) finish(i + r, first, columns, dots + (r * most_columns));
    }
  }
}

template <KernelKind kind, class T>
HWY_INLINE Vec<T> kernel_at(const KernelFunction& function, const T* dots, Vec<T> row_norm, const T* half_norms) {
  const Tag<T> d;
  return kernel_value<kind>(function, hn::LoadU(d, dots), row_norm + hn::Load(d, half_norms));
}

// A distance is first summed as if the two points shared no coordinate, and then corrected where they do. That needs a
// sparse row. The kernel rbf_far never has very sparse points.
template <Metric metric, class T>
void scattered_dots(const RowSide<T>& side, Index row, const ScatteredPoints<T>& points, std::span<T> out) {
  const auto term = [](T x, T z) { return scalar::add_coordinate<metric>(T{0}, x, z); };
  const auto meet = [&](std::int32_t coordinate, T x) {
    for (auto [k, end] = points.runs[coordinate]; k < end; ++k) {
      const auto [point, z] = points.entries[k];
      out[point] += metric == Metric::dot ? x * z : term(x, z) - term(x, 0) - term(0, z);
    }
  };
  std::ranges::fill(out, 0);
  if (side.starts == nullptr) {
    for (const std::int32_t coordinate : points.used)
      meet(coordinate, side.values[(row * side.dimensions) + coordinate]);
    return;
  }
  T size = 0;
  for (Index k = side.starts[row]; k < side.starts[row + 1]; ++k) {
    meet(side.positions[k], side.values[k]);
    size += std::abs(side.values[k]);
  }
  for (Index j = 0; metric != Metric::dot && j < std::ssize(points.sizes); ++j) out[j] += size + points.sizes[j];
}

template <KernelKind kind, class T>
HWY_NOINLINE void values_of(KernelFunction function, const RowSide<T>& side, std::span<const Index> rows,
                            PanelSide<T> panels, T* out, Index stride) {
  const auto finish = [&](Index i, Index first, Index columns, const T* dots) HWY_ATTR {
    const Tag<T> d;
    const auto norm = hn::Set(d, side.half_norms[rows[i]]);
    const T* half_norms = panels.half_norms + first;
    T* run = out + (i * stride) + first;
    for (Index j = 0; j < columns; j += lanes<T>) {
      hn::StoreU(kernel_at<kind>(function, dots + j, norm, half_norms + j), d, run + j);
    }
  };
  if (panels.scattered == nullptr) return for_each_strip<kind>(side, rows, panels, finish);
  const Index padded = round_up(panels.count, width<T>);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    scattered_dots<metric_of(kind)>(side, rows[i], *panels.scattered, std::span(out + (i * stride), padded));
    finish(i, 0, padded, out + (i * stride));
  }
}

template <KernelKind kind, class T>
HWY_NOINLINE void sums_of(KernelFunction function, const RowSide<T>& side, std::span<const Index> rows,
                          PanelSide<T> panels, const T* weights, double* sums) {
  for_each_strip<kind>(side, rows, panels, [&](Index i, Index first, Index columns, T* dots) HWY_ATTR {
    const Tag<T> d;
    const Tag<double> wide;
    const auto norm = hn::Set(d, side.half_norms[rows[i]]);
    const T* half_norms = panels.half_norms + first;
    const T* weight = weights + first;
    // Only two terms meet in T. A longer sum's rounding would outgrow that of the kernel values.
    for (Index j = 0; j < columns; j += width<T>) {
      const Index k = j + lanes<T>;
      const auto term = kernel_at<kind>(function, dots + j, norm, half_norms + j) * hn::Load(d, weight + j);
      const auto next = kernel_at<kind>(function, dots + k, norm, half_norms + k);
      hn::Store(hn::MulAdd(next, hn::Load(d, weight + k), term), d, dots + (j / 2));
    }
    auto total = hn::Zero(wide);
    for (Index j = 0; j < columns / 2; j += lanes<T>) {
      auto part = load_widened(dots + j);
      if constexpr (lanes<T> != lanes<double>) part += load_widened(dots + j + lanes<double>);
      total += part;
    }
    sums[i] += hn::GetLane(hn::SumOfLanes(wide, total));
  });
}

template <class T>
void values(const KernelFunction& function, const RowSide<T>& side, std::span<const Index> rows,
            const PanelSide<T>& panels, T* out, Index stride) {
  with_kind(function.kind, [&](auto kind) { values_of<kind()>(function, side, rows, panels, out, stride); });
}

template <class T>
void sums(const KernelFunction& function, const RowSide<T>& side, std::span<const Index> rows,
          const PanelSide<T>& panels, const T* weights, double* out) {
  with_kind(function.kind, [&](auto kind) { sums_of<kind()>(function, side, rows, panels, weights, out); });
}

// This adds `count` rows of the tile at a time, so that the sums are read and written that much less.
template <Index count, class T>
HWY_INLINE void add_rows(const T* tile, Index stride, Index first, const Index* which, const double* weights,
                         std::span<double> sums) {
  const Tag<double> d;
  const T* rows[count];
  Vec<double> factors[count];
  for (Index k = 0; k < count; ++k) {
    rows[k] = tile + ((which[k] - first) * stride);
    factors[k] = hn::Set(d, weights[k]);
  }
  Index i = 0;
  for (; i + lanes<double> <= std::ssize(sums); i += lanes<double>) {
    auto sum = hn::LoadU(d, sums.data() + i);
#pragma GCC unroll 4
    for (Index k = 0; k < count; ++k) sum = hn::MulAdd(factors[k], load_widened(rows[k] + i), sum);
    hn::StoreU(sum, d, sums.data() + i);
  }
  for (; i < std::ssize(sums); ++i) {
    for (Index k = 0; k < count; ++k) sums[i] += weights[k] * rows[k][i];
  }
}

template <class T>
void combine(const T* tile, Index stride, Index first, std::span<const Index> which, const double* weights,
             std::span<double> sums) {
  Index k = 0;
  for (; k + 4 <= std::ssize(which); k += 4) add_rows<4>(tile, stride, first, &which[k], weights + k, sums);
  for (; k < std::ssize(which); ++k) add_rows<1>(tile, stride, first, &which[k], weights + k, sums);
}

template <class T>
constexpr Tiles<T> routines{width<T>, values<T>, sums<T>, combine<T>};

}  // namespace

const Tiles<float>* float_tiles() { return &routines<float>; }
const Tiles<double>* double_tiles() { return &routines<double>; }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace gramian::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "backend/backend.hpp"
#include "backend/host.hpp"

namespace gramian::backend::cpu {

HWY_EXPORT(float_tiles);
HWY_EXPORT(double_tiles);
HWY_EXPORT(target_name);

template <>
const Tiles<float>& tiles() {
  return *HWY_DYNAMIC_DISPATCH(float_tiles)();
}

template <>
const Tiles<double>& tiles() {
  return *HWY_DYNAMIC_DISPATCH(double_tiles)();
}

}  // namespace gramian::backend::cpu

std::string gramian::backend::cpu_instructions() {
  using namespace cpu;
  return HWY_DYNAMIC_DISPATCH(target_name)();
}
#endif
