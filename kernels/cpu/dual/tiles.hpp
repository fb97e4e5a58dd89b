// Tiles of kernel values: the CPU's hot loops.
//
// One side of a tile is read where it lies, a row at a time, so that any list of points costs no packing and a
// sparse row costs only its nonzeros. The other side is packed into panels, a point to each SIMD lane.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/kernel_function.hpp"

namespace gramian::backend::cpu {

// Points stored by rows: dense, or, where `starts` is set, as the nonzeros of each.
template <class T>
struct RowSide {
  Index dimensions = 0;
  const T* values = nullptr;
  const T* half_norms = nullptr;
  const Index* starts = nullptr;
  const std::int32_t* positions = nullptr;
};

// The nonzeros of some very sparse points, by coordinate: a dot product then costs only the coordinates shared.
template <class T>
struct ScatteredPoints {
  struct Run {
    std::int32_t begin;
    std::int32_t end;
  };
  struct Entry {
    std::int32_t point;
    T value;
  };
  // For each coordinate, its entries.
  std::vector<Run> runs;
  // The coordinates that have any.
  std::vector<std::int32_t> used;
  std::vector<Entry> entries;
  // Each point's ‖·‖₁.
  std::vector<T> sizes;
};

// Coordinate k of point j is values[(j / width * dimensions + k) * width + j % width].
// Both arrays are padded with zeros to a whole panel. `scattered` can stand in for the values.
template <class T>
struct PanelSide {
  Index count = 0;
  const T* values = nullptr;
  const T* half_norms = nullptr;
  const ScatteredPoints<T>* scattered = nullptr;
};

// The routines for one instruction set.
template <class T>
struct Tiles {
  // Points in a panel.
  Index width;

  // out[i * stride + j] = K(rows[i], panel point j). It also writes the padding, so stride must cover that.
  void (*values)(const KernelFunction& function, const RowSide<T>& side, std::span<const Index> rows,
                 const PanelSide<T>& panels, T* out, Index stride);

  // sums[i] += Σⱼ weights[j] · K(rows[i], panel point j), with no tile stored. `weights` is padded with zeros.
  // Needs: panels that are not scattered.
  void (*sums)(const KernelFunction& function, const RowSide<T>& side, std::span<const Index> rows,
               const PanelSide<T>& panels, const T* weights, double* sums);

  // sums[i] += Σₖ weights[k] · tile[(which[k] - first) * stride + i]
  void (*combine)(const T* tile, Index stride, Index first, std::span<const Index> which, const double* weights,
                  std::span<double> sums);
};

// For the best instruction set that this processor has.
template <class T>
const Tiles<T>& tiles();

}  // namespace gramian::backend::cpu
