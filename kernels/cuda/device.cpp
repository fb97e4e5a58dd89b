#include "cuda/device.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "backend/fault.hpp"
#include "common/parallel.hpp"

namespace gramian::backend::cuda {

void check(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceFault("cuBLAS failed in " + std::string(action) + ": " + cublasGetStatusString(status));
}

void check(cusolverStatus_t status, std::string_view action) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw DeviceFault("cuSOLVER failed in " + std::string(action) + " with status " + std::to_string(status));
}

void check(cusparseStatus_t status, std::string_view action) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw DeviceFault("cuSPARSE failed in " + std::string(action) + ": " + cusparseGetErrorString(status));
}

Device::Device(int ordinal, Resources resources, int processes) : ordinal_(ordinal), resources_(resources) {
  if (resources_.memory > 0) return;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  resources_.memory = default_memory(static_cast<Index>(free) / processes);
}

Device::~Device() {
  const DeviceScope scope(ordinal_);
  solver_.reset();
  sparse_.reset();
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

cusparseHandle_t Device::sparse() {
  if (!sparse_) {
    cusparseHandle_t handle = nullptr;
    check(cusparseCreate(&handle), "starting");
    decltype(sparse_) owned(handle);
    check(cusparseSetStream(handle, work_), "choosing a stream");
    sparse_ = std::move(owned);
  }
  return sparse_.get();
}

cusolverDnHandle_t Device::solver() {
  if (!solver_) {
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle), "starting");
    decltype(solver_) owned(handle);
    check(cusolverDnSetStream(handle, work_), "choosing a stream");
    check(cusolverDnSetDeterministicMode(handle, CUSOLVER_DETERMINISTIC_RESULTS), "asking for repeatable results");
    solver_ = std::move(owned);
  }
  return solver_.get();
}

cusolverDnParams_t Device::solver_parameters() {
  if (!solver_parameters_) {
    cusolverDnParams_t parameters = nullptr;
    check(cusolverDnCreateParams(&parameters), "starting");
    solver_parameters_.reset(parameters);
  }
  return solver_parameters_.get();
}

// A kernel that read host memory would fault, and leave CUDA unusable until the process ends.
void Device::require_own_memory(const void* address) const {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "asking about a pointer");
  if (attributes.type == cudaMemoryTypeManaged) return;
  if (attributes.type != cudaMemoryTypeDevice) throw OptionError("a device view points to host memory");
  if (attributes.device != ordinal_) {
    throw OptionError("a device view points to GPU " + std::to_string(attributes.device) +
                      ", and the context is on GPU " + std::to_string(ordinal_));
  }
}

Strided Device::in_place(const Matrix& matrix) const {
  return matrix.visit([&]<class T>(const T* data) {
    if (matrix.rows() > 0 && matrix.columns() > 0) require_own_memory(data);
    return Strided{data, std::is_same_v<T, float>, matrix.columns(), matrix.row_stride(), matrix.column_stride()};
  });
}

void Device::for_each_chunk(Index rows, std::span<const Source> sources, Index chunk,
                            const std::function<void(Index, Index, std::span<const Strided>)>& use,
                            const Watch& watch) {
  Index width = 0;
  for (const Source& source : sources) width += source.matrix.on_device ? 0 : source.width;
  const auto pack = [&](Index row, double* out) {
    for (const Source& source : sources) {
      if (source.matrix.on_device || source.width == 0) continue;
      source.write ? source.write(row, out) : copy_row(source.matrix, row, out);
      out += source.width;
    }
  };
  std::vector<Strided> parts;
  for (Index first = 0; first < rows; first += chunk, parts.clear()) {
    const Index count = std::min(chunk, rows - first);
    Slot& slot = slots_[first / chunk % 2];
    // The slot's last copy must have left the pinned memory, and its last work the device's.
    slot.copied.wait();
    slot.used.hold(copies_);
    double* host = slot.host.reserve(count * width);
    parallel_runs(resources_.threads, width > 0 ? count : 0, rows_per_task(width), [&](Index from, Index some) {
      for (Index i = from; i < from + some; ++i) pack(first + i, host + (i * width));
    });
    copies_.send(host, count * width, slot.device.reserve(count * width));
    slot.copied.mark(copies_);
    slot.copied.hold(work_);
    for (const double* sent = slot.device.data(); const Source& source : sources) {
      parts.push_back(source.matrix.on_device
                          ? in_place(source.matrix.slice(first, count))
                          : Strided{std::exchange(sent, sent + source.width), false, source.width, width});
    }
    use(first, count, parts);
    slot.used.mark(work_);
    watch.reached(first + count, rows);
  }
}

void Device::for_each_chunk(Index rows, const Source& source, Index row_bytes,
                            const std::function<void(Index, Index, Strided)>& use, const Watch& watch) {
  // Small enough that a copy overlaps the packing of the next, and that pinning the memory is quick.
  constexpr Index most_numbers = Index{2} << 20;
  const Index chunk = rows_within(row_bytes + (2 * source.width * bytes_of<double>),
                                  std::min(rows, ceil_div(most_numbers, source.width)));
  for_each_chunk(
      rows, {&source, 1}, chunk, [&](Index first, Index count, auto parts) { use(first, count, parts[0]); }, watch);
}

Outlet::Outlet(const Device& device, Output output) : stream_(device.stream()), output_(output) {
  if (output.on_device) device.require_own_memory(output.data);
}

}  // namespace gramian::backend::cuda
