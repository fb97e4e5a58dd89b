#include "cuda/device.hpp"

#include <algorithm>
#include <string>

#include "common/parallel.hpp"

namespace gramian::backend::cuda {

void check(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error("cuBLAS failed in " + std::string(action) + ": " + cublasGetStatusString(status));
}

void check(cusolverStatus_t status, std::string_view action) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw Error("cuSOLVER failed in " + std::string(action) + " with status " + std::to_string(status));
}

Device::Device(int ordinal, Resources resources) : ordinal_(ordinal), resources_(resources) {
  if (resources_.memory > 0) return;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  resources_.memory = default_memory(static_cast<Index>(free));
}

Device::~Device() {
  const DeviceScope scope(ordinal_);
  solver_.reset();
  blas_.reset();
}

Index Device::rows_within(Index row_bytes, Index rows) const {
  const Index bytes = std::min(resources_.memory / 4, Index{256} << 20);
  return std::max<Index>(std::min(bytes / row_bytes, rows), 1);
}

cublasHandle_t Device::blas() {
  if (!blas_) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "starting");
    decltype(blas_) owned(handle);
    check(cublasSetStream(handle, work_), "choosing a stream");
    blas_ = std::move(owned);
  }
  return blas_.get();
}

cusolverDnHandle_t Device::solver() {
  if (!solver_) {
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle), "starting");
    decltype(solver_) owned(handle);
    check(cusolverDnSetStream(handle, work_), "choosing a stream");
    solver_ = std::move(owned);
  }
  return solver_.get();
}

void Device::for_each_chunk(Index rows, Index width, Index chunk, const std::function<void(Index, double*)>& write,
                            const std::function<void(Index, Index, const double*)>& use, const Watch& watch) {
  for (Index first = 0; first < rows; first += chunk) {
    const Index count = std::min(chunk, rows - first);
    Slot& slot = slots_[first / chunk % 2];
    // The slot's last copy must have left the pinned memory, and its last work the device's.
    slot.copied.wait();
    slot.used.hold(copies_);
    double* host = slot.host.reserve(count * width);
    parallel_runs(resources_.threads, count, rows_per_task(width), [&](Index from, Index some) {
      for (Index i = from; i < from + some; ++i) write(first + i, host + (i * width));
    });
    copies_.send(host, count * width, slot.device.reserve(count * width));
    slot.copied.mark(copies_);
    slot.copied.hold(work_);
    use(first, count, slot.device.data());
    slot.used.mark(work_);
    watch.reached(first + count, rows);
  }
}

}  // namespace gramian::backend::cuda
