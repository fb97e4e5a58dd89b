#include "cuda/stream.hpp"

#include <string>

#include "backend/fault.hpp"

namespace gramian::backend::cuda {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // or the next launch would be blamed for it
  throw DeviceFault("CUDA failed in " + std::string(action) + ": " + cudaGetErrorString(status));
}

int current_device() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "asking for the current GPU");
  return ordinal;
}

DeviceScope::DeviceScope(int ordinal) noexcept : ordinal_(ordinal), before_(ordinal) {
  static_cast<void>(cudaGetDevice(&before_));
  static_cast<void>(cudaSetDevice(ordinal));
}

DeviceScope::~DeviceScope() {
  if (before_ != ordinal_ && cudaSetDevice(before_) != cudaSuccess) static_cast<void>(cudaGetLastError());
}

void* allocate(Place place, Index bytes) {
  void* memory = nullptr;
  const cudaError_t status = place == Place::device ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes);
  if (status != cudaSuccess) {
    check(status, "allocating " + std::to_string(bytes) + (place == Place::device ? " bytes" : " pinned bytes"));
  }
  return memory;
}

// CUDA's own wait inside these calls is allowed by its documents, and not promised.
void release(Place place, void* memory, int ordinal) {
  const DeviceScope scope(ordinal);
  static_cast<void>(cudaDeviceSynchronize());
  static_cast<void>(place == Place::device ? cudaFree(memory) : cudaFreeHost(memory));
}

Stream::Stream(std::optional<void*> lent) : stream_(static_cast<cudaStream_t>(lent.value_or(nullptr))) {
  if (lent) return;
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  owned_.reset(stream_);
}

void Stream::copy(void* to, const void* from, Index bytes, cudaMemcpyKind kind) const {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, kind, *this), "a copy");
}

Event::Event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  event_.reset(event);
}

}  // namespace gramian::backend::cuda
