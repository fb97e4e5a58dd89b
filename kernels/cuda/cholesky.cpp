#include <string>

#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

class CusolverFactor final : public Factor {
 public:
  CusolverFactor(Device& device, std::span<const double> matrix, Index order)
      : device_(device), order_(order), factor_(device.stream().upload(matrix)), right_side_(order) {
    cusolverDnParams_t params = nullptr;
    check(cusolverDnCreateParams(&params), "starting");
    params_.reset(params);

    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(cusolverDnXpotrf_bufferSize(device.solver(), params, lower, order, real, factor_.data(), order, real,
                                      &device_bytes, &host_bytes),
          "sizing a Cholesky factorisation");
    const DeviceArray<std::byte> device_space(static_cast<Index>(device_bytes));
    std::vector<std::byte> host_space(host_bytes);
    check(cusolverDnXpotrf(device.solver(), params, lower, order, real, factor_.data(), order, real,
                           device_space.data(), device_bytes, host_space.data(), host_bytes, info_.data()),
          "a Cholesky factorisation");
    failed_ = read_info() - 1;
  }

  [[nodiscard]] Index failed_column() const override { return failed_; }

  void solve(std::span<double> b) override {
    const DeviceScope scope(device_.ordinal());
    device_.stream().send(b.data(), order_, right_side_.data());
    const cusolverStatus_t status =
        cusolverDnXpotrs(device_.solver(), params_.get(), lower, order_, 1, real, factor_.data(), order_, real,
                         right_side_.data(), order_, info_.data());
    device_.stream().fetch(right_side_.data(), order_, b.data());
    device_.stream().wait();
    check(status, "a Cholesky solve");
    static_cast<void>(read_info());
  }

 private:
  static constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  static constexpr cudaDataType real = CUDA_R_64F;

  // cuSOLVER leaves its verdict on the device, even after a status of success.
  [[nodiscard]] int read_info() const {
    const int info = device_.stream().download(info_.data(), 1)[0];
    if (info < 0) throw Error("cuSOLVER refused its argument " + std::to_string(-info));
    return info;
  }

  Device& device_;
  Index order_;
  DeviceArray<double> factor_;
  DeviceArray<double> right_side_;
  DeviceArray<int> info_{1};
  Owned<cusolverDnParams_t, cusolverDnDestroyParams> params_;
  Index failed_ = -1;
};

}  // namespace

std::unique_ptr<Factor> cholesky(Device& device, std::span<const double> matrix, Index order) {
  return std::make_unique<CusolverFactor>(device, matrix, order);
}

}  // namespace gramian::backend::cuda
