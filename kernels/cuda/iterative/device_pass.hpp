// What every pass of the iterative engine holds on a GPU. It keeps its memory from one pass to the next, and the host
// waits once for each.
#pragma once

#include "backend/iterative.hpp"
#include "cuda/device.hpp"
#include "cuda/iterative/kernels.hpp"

namespace gramian::backend::cuda {

class DevicePass {
 public:
  explicit DevicePass(const Stream& stream) : stream_(stream), partial_(partial_sums) {}

  // Sends v, clears the sums, and makes room for the values of `rows` rows at a time.
  void begin(const RowPass& pass, Index rows);
  void apply(const RowTask& task, Index first, Index count) const {
    apply_task(task, first, count, values.data(), partial_.device.data(), stream_);
  }
  // Fetches the products and the sums.
  RowSums finish(const RowPass& pass);

  DeviceArray<double> v;
  DeviceArray<double> values;
  DeviceArray<double> products;

 private:
  const Stream& stream_;
  Mirror<RowSums> partial_;
  // How many of those the pass uses.
  Index parts_ = 0;
};

std::unique_ptr<TermMatrix> make_sparse_terms(Device& device, const Matrix& rows);
std::unique_ptr<StreamedTerms> make_streamed_terms(Device& device, const BasisPlan& plan, const Matrix& x,
                                                   const Watch& watch);
std::unique_ptr<KernelProduct> make_kernel_product(Device& device, const KernelPlan& plan, const Matrix& x,
                                                   std::span<const Index> rows, Precision precision,
                                                   const Watch& watch);

}  // namespace gramian::backend::cuda
