// Rows of data turned into a kernel's points, in the two layouts that tiles.hpp reads.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "cpu/buffer.hpp"
#include "cpu/dual/tiles.hpp"

namespace gramian::backend::cpu {

// Writes the nonzero coordinates of one row's point, or `every` one, and returns how many.
// Needs room for every coordinate.
template <class T>
Index write_nonzeros(const KernelPlan& plan, const Matrix& x, Index row, bool every, T* values,
                     std::int32_t* positions);

template <class T>
T half_norm(const T* values, Index count);

// Sparse points list their nonzeros, and are written out in full in a panel. Very sparse points are so wide that such a
// panel would be nearly all zeros, so their panels list nonzeros too.
enum class Layout { dense, sparse, very_sparse };

// The one that multiplies fastest.
Layout choose_layout(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows);

// Points by rows.
template <class T>
class PointTable {
 public:
  PointTable(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, Layout layout, int threads,
             const Watch& watch);

  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] RowSide<T> side() const;
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index dimensions() const { return dimensions_; }
  // What one dot product costs, in the multiplications of a dense one.
  [[nodiscard]] Index dot_cost() const;

 private:
  void fill_dense(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, int threads,
                  const Watch& watch);
  void fill_sparse(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, int threads,
                   const Watch& watch);

  Layout layout_;
  Index size_;
  Index dimensions_;
  Buffer<T> values_;
  Buffer<T> half_norms_;
  std::vector<Index> starts_;  // empty if dense
  Buffer<std::int32_t> positions_;
};

// Some of a table's points, as panels. It keeps its memory from one packing to the next.
template <class T>
class Panels {
 public:
  PanelSide<T> pack(const PointTable<T>& table, std::span<const Index> points, Index width, int threads);

 private:
  void scatter(const RowSide<T>& side, std::span<const Index> points);

  Buffer<T> values_;
  Buffer<T> half_norms_;
  ScatteredPoints<T> scattered_;
};

}  // namespace gramian::backend::cpu
