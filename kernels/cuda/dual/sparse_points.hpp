#pragma once

#include <span>

#include "backend/backend.hpp"
#include "cuda/device.hpp"
#include "cuda/dual/kernels.hpp"

namespace gramian::backend::cuda {

// The fewest kernel values that repay the extra launches of a product by cuBLAS or cuSPARSE. It is an estimate.
inline constexpr Index least_library_product = Index{1} << 16;

// Very sparse points on the device. For a large kernel sum, a few sources at a time are written out in full, and
// cuSPARSE multiplies all the points by them.
template <class T>
class SparsePoints {
 public:
  // Needs: plan.keeps_sparse(x).
  SparsePoints(Device& device, const KernelPlan& plan, const Matrix& x, std::span<const Index> rows);

  [[nodiscard]] PointRows<T> points() const { return points_; }
  [[nodiscard]] Index row_length() const { return entries_ / std::max<Index>(size_, 1); }

  // Whether add_sum can take a job of this size, and repays its passes over all the points.
  [[nodiscard]] bool suits(Index targets, Index sources) const;
  // Makes the room that add_sum needs.
  void prepare();
  // Needs: sparse sources.
  void add_sum(const SumJob& job, PointRows<T> sources, const Watch& watch);

 private:
  // tile = points · columnsᵀ
  template <class Call>
  void multiply(const Call& call);

  Device& device_;
  KernelFunction function_;
  Index size_;
  Index entries_ = 0;
  DeviceArray<Index> starts_;
  DeviceArray<std::int32_t> positions_;
  DeviceArray<T> values_;
  DeviceArray<T> half_norms_;
  PointRows<T> points_{};

  Index slab_ = 0;
  // cuSPARSE wants its two kinds of index of one type.
  DeviceArray<std::int32_t> short_starts_;
  DeviceArray<T> columns_;
  DeviceArray<T> column_norms_;
  DeviceArray<T> tile_;
  DeviceArray<double> sums_;
  DeviceArray<std::byte> space_;
  Owned<cusparseSpMatDescr_t, cusparseDestroySpMat> all_;
  Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat> few_;
  Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat> product_;
};

}  // namespace gramian::backend::cuda
