// Products with a kernel matrix whose vectors stay on the GPU.
#include "cuda/dual/kernel_matrix.hpp"
#include "cuda/iterative/device_pass.hpp"

namespace gramian::backend::cuda {
namespace {

template <class T>
class DeviceProduct final : public KernelProduct {
 public:
  DeviceProduct(Device& device, const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                const Watch& watch)
      : matrix_(device, plan, x, rows, watch),
        count_(std::ssize(rows)),
        numbers_(device.stream().upload(first_numbers(count_))) {}

  void multiply(const double* v, Index first, std::span<double> product, const Watch& watch) override {
    const Stream& stream = matrix_.device().stream();
    const DeviceScope scope(stream);
    const Index targets = std::ssize(product);
    stream.zero(product.data(), targets);
    matrix_.add_sums_in_stages({{numbers_.data() + first, targets, numbers_.data(), v, count_, product.data()}}, watch);
  }

 private:
  KernelMatrix<T> matrix_;
  Index count_;
  DeviceArray<Index> numbers_;
};

}  // namespace

std::unique_ptr<KernelProduct> make_kernel_product(Device& device, const KernelPlan& plan, const Matrix& x,
                                                   std::span<const Index> rows, Precision precision,
                                                   const Watch& watch) {
  if (precision == Precision::float32) return std::make_unique<DeviceProduct<float>>(device, plan, x, rows, watch);
  return std::make_unique<DeviceProduct<double>>(device, plan, x, rows, watch);
}

}  // namespace gramian::backend::cuda
