#include "cuda/stream.hpp"

#include <algorithm>

namespace gramian::backend::cuda {

DeviceArray<double> Stream::upload_or_zero(std::span<const double> host) const {
  if (std::ranges::any_of(host, [](double value) { return value != 0; })) return upload(host);
  DeviceArray<double> device(std::ssize(host));
  zero(device.data(), std::ssize(host));
  return device;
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
