// A few points that agree in many coordinates, as those in a leaf of a k-d tree do when the data hold indicators.
//
// A kernel of distance is a product over the coordinates. So those in which the cluster's points agree give each other
// point one factor, and the tiles need only the rest.
#pragma once

#include <span>
#include <vector>

#include "cpu/buffer.hpp"
#include "cpu/dual/tiles.hpp"

namespace gramian::backend::cpu {

// It keeps its memory from one cluster to the next.
template <class T>
class Cluster {
 public:
  // Takes these points of the table, which it borrows. Returns false if they agree in too few coordinates to gain.
  // Needs: a dense table, and a kernel that is by_distance().
  bool take(const KernelFunction& function, const RowSide<T>& table, std::span<const Index> points);

  // sums[i] += Σⱼ weights[j] · K(point i, sources[j])
  void add_sum(std::span<const Index> sources, std::span<const double> weights, double* sums);
  // out[i * stride + j] = K(point i, point j), and the padding of each row.
  void square(T* out, Index stride);

 private:
  [[nodiscard]] const T* coordinates(Index point) const { return table_.values + (point * table_.dimensions); }
  [[nodiscard]] RowSide<T> side() const { return {std::ssize(varying_), rows_.data(), zeros_.data()}; }
  PanelSide<T> pack(std::span<const Index> points);

  const Tiles<T>& tiles_ = tiles<T>();
  KernelFunction function_;
  RowSide<T> table_;
  std::span<const Index> points_;
  std::vector<Index> varying_;
  // 1 for each coordinate in which the points agree, and otherwise 0.
  std::vector<T> agreed_;
  // The varying coordinates of the points, and their numbers there.
  Buffer<T> rows_;
  std::vector<Index> numbers_;
  Buffer<T> panels_;
  Buffer<T> weights_;
  // The tiles read norms, though a kernel of distance does not use them.
  Buffer<T> zeros_;
};

}  // namespace gramian::backend::cpu
