#pragma once

#include <span>

#include "backend/backend.hpp"
#include "cuda/device.hpp"
#include "cuda/dual/kernels.hpp"

namespace gramian::backend::cuda {

// The fewest kernel values that repay the extra launches of a product by cuBLAS, or of writing sparse points out. It is
// an estimate.
inline constexpr Index least_library_product = Index{1} << 16;

// Very sparse points on the device. For a large kernel sum, a few sources at a time are written out in full, and the
// targets are multiplied by them. cuSPARSE has that product, but none of its algorithms repeats bit for bit.
template <class T>
class SparsePoints {
 public:
  // Needs: plan.keeps_sparse(x).
  SparsePoints(Device& device, const KernelPlan& plan, const Matrix& x, std::span<const Index> rows);

  [[nodiscard]] PointRows<T> points() const { return points_; }
  [[nodiscard]] Index row_length() const { return entries_ / std::max<Index>(size_, 1); }

  // Whether add_sum can take a job of this size, and repays writing out its sources.
  [[nodiscard]] bool suits(Index targets, Index sources) const;
  // Makes the room that add_sum needs.
  void prepare();
  // Needs: sparse sources.
  void add_sum(const SumJob& job, PointRows<T> sources, const Watch& watch);

 private:
  Device& device_;
  KernelFunction function_;
  Index size_;
  Index entries_ = 0;
  DeviceArray<Index> starts_;
  LargeArray<std::int32_t> positions_;
  LargeArray<T> values_;
  DeviceArray<T> half_norms_;
  PointRows<T> points_{};

  DeviceArray<T> written_values_;
  DeviceArray<T> written_norms_;
  WrittenOut<T> written_{};
};

}  // namespace gramian::backend::cuda
