// The kernel matrix of points kept on the device. It is never stored: these are the ways to read it.
// Points that the device has no room for stay in pinned host memory, and stream through it in each large sum.
#pragma once

#include <span>

#include "backend/backend.hpp"
#include "cuda/device.hpp"
#include "cuda/dual/kernels.hpp"
#include "cuda/dual/sparse_points.hpp"

namespace gramian::backend::cuda {

template <class T>
class KernelMatrix {
 public:
  KernelMatrix(Device& device, const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
               const Watch& watch);

  // As Points::set_sources.
  void set_sources(const Matrix& rows);
  // Makes room for add_sums, so that a solver's rounds allocate nothing.
  void reserve(Index jobs, Index most_targets, Index most_sources);
  // Queues the jobs. Needs: a wait on the device's stream since the last call.
  void add_sums(std::span<const SumJob> jobs, const Watch& watch);
  // The same for jobs of any size, and it waits for them.
  void add_sums_in_stages(std::vector<SumJob> jobs, const Watch& watch);
  // As Points::expand.
  void expand(const Matrix& x, const Expansion& expansion, std::span<double> outputs, const Watch& watch);
  // As Points::write.
  void write(const Matrix& x, double gain, Output out, const Watch& watch);
  // Queues out[j * stride + i] = K(row i of x, point j).
  void write_columns(Strided x, Index rows, T* out, Index stride);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] KernelFunction function() const { return plan_.function; }
  [[nodiscard]] PointRows<T> points() const { return points_; }
  [[nodiscard]] PointRows<T> sources() const { return sources_.value_or(points_); }
  // Queues each live problem's square of K, among the sources.
  void write_squares(const BatchView& batch, Index live_count, T* squares) const;
  // What one dot product costs, in the multiplications of a dense one.
  [[nodiscard]] Index dot_cost() const {
    return sparse_ ? 32 * sparse_->row_length() : points_.is_table ? 32 : points_.dimensions;
  }

 private:
  class PointArrays {
   public:
    PointRows<T> reserve(Index count, Index dimensions, Place place = Place::device) {
      return {values_.reserve(count * dimensions, place), half_norms_.reserve(count), dimensions};
    }

   private:
    LargeArray<T> values_;
    DeviceArray<T> half_norms_;
  };

  void write_points(const Matrix& x, std::span<const Index> rows, const Watch& watch);
  [[nodiscard]] bool suits_cublas(Index targets, Index sources) const;
  [[nodiscard]] Index tile_rows(Index targets) const;
  // How many are gathered at once.
  [[nodiscard]] Index packed_sources() const;
  void add_sum_by_cublas(const SumJob& job, const Watch& watch);
  void add_streamed_sum(const SumJob& job, const Watch& watch);
  PointRows<T> pack_rows(Strided x, Index count);
  // Calls use(first, count, points) for each chunk of x, where a row needs `row_bytes` more.
  void for_each_pack(const Matrix& x, Index row_bytes, const std::function<void(Index, Index, PointRows<T>)>& use,
                     const Watch& watch);
  void fill(const Tile<T>& tile);
  // The same, in work space, with no gap between the columns.
  T* fill_tile(PointRows<T> rows, Index row_count, PointRows<T> columns, Index column_count);

  Device& device_;
  const KernelPlan& plan_;
  Index size_;
  DeviceArray<double> shift_;
  Place place_ = Place::device;
  PointArrays storage_;
  // The rows as the caller has them. The check in float64 makes its points from these, and sends nothing again.
  std::shared_ptr<const KeptMatrix> original_;
  std::optional<SparsePoints<T>> sparse_;
  PointRows<T> points_{};
  PointArrays source_storage_;
  std::optional<SparsePoints<T>> sparse_sources_;
  std::optional<PointRows<T>> sources_;

  PinnedArray<SumJob> listed_jobs_;
  DeviceArray<SumJob> jobs_;
  PointArrays packed_rows_;
  PointArrays packed_columns_;
  DeviceArray<T> tile_;
};

}  // namespace gramian::backend::cuda
