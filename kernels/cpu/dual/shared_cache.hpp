// Whole lines of the kernel matrix, kept for good, for problems that have most of their points in common.
#pragma once

#include <span>
#include <vector>

#include "cpu/dual/kernel_matrix.hpp"

namespace gramian::backend::cpu {

template <class T>
class SharedLines {
 public:
  explicit SharedLines(const KernelMatrix<T>& matrix);

  // If every line comes to be stored. Until it does, a line's memory is not touched.
  static Index most_bytes(const KernelMatrix<T>& matrix) {
    return matrix.size() * matrix.padded(matrix.size()) * bytes_of<T>;
  }

  // Computes those of these points' lines that it lacks.
  void fetch(std::span<const Index> points, const Watch& watch);

  // As in KernelMatrix. Any number of threads may call these. Needs: the sources, or the points, fetched.
  void add_sum(const KernelSum& job) const;
  void square(std::span<const Index> points, T* out) const;

 private:
  [[nodiscard]] T* line(Index point) const { return lines_.data() + (slot_of_[point] * stride_); }

  const KernelMatrix<T>& matrix_;
  Index stride_;
  Buffer<T> lines_;
  std::vector<Index> every_point_;
  // -1 for a line not yet stored.
  std::vector<Index> slot_of_;
  Index stored_ = 0;
  typename KernelMatrix<T>::Scratch scratch_;
};

}  // namespace gramian::backend::cpu
