#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

// `amount` over the least time that the work takes. The first turn also starts the libraries.
template <class Work>
double best_rate(const Stream& stream, double amount, const Work& queue) {
  constexpr int turns = 4;
  double least = HUGE_VAL;
  for (int turn = 0; turn < turns; ++turn) {
    stream.wait();
    const auto start = std::chrono::steady_clock::now();
    queue();
    stream.wait();
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return amount / least;
}

// The numbers vary, since a GPU multiplies zeros with less power, and so at a higher clock.
template <class T, class Gemm>
double product_rate(Device& device, Index order, Gemm gemm) {
  std::vector<T> numbers(order * order);
  for (Index k = 0; k < order * order; ++k) numbers[k] = static_cast<T>(k * 7919 % 2003) / 2003;
  const DeviceArray<T> a = device.stream().upload(numbers);
  const DeviceArray<T> c(order * order);
  const T one = 1;
  const T zero = 0;
  return best_rate(device.stream(), 2 * std::pow(order, 3), [&] {
    check(gemm(device.blas(), CUBLAS_OP_T, CUBLAS_OP_N, order, order, order, &one, a.data(), order, a.data(), order,
               &zero, c.data(), order),
          "a product");
  });
}

}  // namespace

Ceilings find_ceilings(Device& device, Index order) {
  const Stream& stream = device.stream();
  const DeviceScope scope(stream);
  Ceilings found{.float32 = product_rate<float>(device, order, cublasSgemm_64),
                 .float64 = product_rate<double>(device, order, cublasDgemm_64)};
  const Index bytes = 2 * order * order * bytes_of<double>;
  const Mirror<std::byte> from(bytes);
  const DeviceArray<std::byte> to(bytes);
  std::ranges::fill(from.first(bytes), std::byte{1});
  found.upload = best_rate(stream, static_cast<double>(bytes), [&] { from.send(stream, bytes); });
  found.copy = best_rate(stream, 2 * static_cast<double>(bytes), [&] {
    check(cudaMemcpyAsync(to.data(), from.device.data(), bytes, cudaMemcpyDeviceToDevice, stream), "a copy");
  });
  return found;
}

}  // namespace gramian::backend::cuda
