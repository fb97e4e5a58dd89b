// Streams, events and copies. Nothing runs until something waits for it, so a missing wait gives a wrong answer.
#include <cstring>
#include <deque>
#include <memory>
#include <set>

#include "emulator.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names
struct CUstream_st : std::enable_shared_from_this<CUstream_st> {
  std::deque<std::function<void()>> queue;
  long finished = 0;

  void run_to(long position) {
    while (finished < position) {
      const std::function<void()> work = std::move(queue.front());
      queue.pop_front();
      work();
      ++finished;
    }
  }
  [[nodiscard]] long end() const { return finished + static_cast<long>(queue.size()); }
};

struct CUevent_st {
  std::shared_ptr<CUstream_st> stream;
  long position = 0;

  void reach() const {
    if (stream) stream->run_to(position);
  }
};
// NOLINTEND(readability-identifier-naming)

namespace emulator {
namespace {

struct State {
  std::recursive_mutex mutex;
  std::set<std::shared_ptr<CUstream_st>> streams;
  std::string fault;
  Counts counts;
};

State& state() {
  static State instance;
  return instance;
}

// A caller may lend CUDA's stream for its thread. The legacy one is a fault: it is what a forgotten argument gives.
CUstream_st& named(cudaStream_t stream) {
  static CUstream_st* const per_thread = state().streams.insert(std::make_shared<CUstream_st>()).first->get();
  if (stream == nullptr) fault("work on the legacy stream, which no other stream waits for");
  return stream == nullptr || stream == cudaStreamPerThread ? *per_thread : *stream;
}

cudaError_t wait(const std::function<void()>& run) {
  const auto guard = lock();
  ++counts().waits;
  open_device_memory(true);
  run();
  open_device_memory(false);
  return state().fault.empty() ? cudaSuccess : cudaErrorLaunchFailure;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(state().mutex); }

Counts& counts() { return state().counts; }

void enqueue(cudaStream_t stream, std::function<void()> work) {
  const auto guard = lock();
  named(stream).queue.push_back(std::move(work));
}

void fault(const std::string& cause) {
  if (state().fault.empty()) state().fault = "emulator: " + cause;
}

}  // namespace emulator

using namespace emulator;

extern "C" __attribute__((visibility("default"))) Counts* gramian_emulator_counts() { return &counts(); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  const auto guard = lock();
  *pStream = state().streams.insert(std::make_shared<CUstream_st>()).first->get();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto guard = lock();
  const cudaError_t status = cudaStreamSynchronize(stream);
  state().streams.erase(stream->shared_from_this());
  return status;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return wait([&] { named(stream).run_to(named(stream).end()); });
}

cudaError_t cudaDeviceSynchronize() {
  const auto guard = lock();
  bool idle = true;
  for (const auto& stream : state().streams) idle = idle && stream->queue.empty();
  if (idle) return cudaSuccess;
  return wait([] {
    for (const auto& stream : state().streams) stream->run_to(stream->end());
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto guard = lock();
  *event = {named(stream).shared_from_this(), named(stream).end()};
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return wait([&] { event->reach(); });
}

// It waits for the event as it is now; recording it again later changes nothing.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  enqueue(stream, [point = *event] { point.reach(); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  const auto guard = lock();
  const bool to_host = kind == cudaMemcpyDeviceToHost;
  if (!to_host && kind != cudaMemcpyHostToDevice) return cudaErrorInvalidMemcpyDirection;
  if (!on_device(to_host ? src : dst, count) || on_device(to_host ? dst : src, 1)) return cudaErrorInvalidValue;
  if (to_host) counts().bytes_to_host += static_cast<long>(count);
  enqueue(stream, [=] { std::memcpy(dst, src, count); });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, std::size_t count, cudaStream_t stream) {
  if (!on_device(devPtr, count)) return cudaErrorInvalidValue;
  enqueue(stream, [=] { std::memset(devPtr, value, count); });
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorLaunchFailure) return state().fault.c_str();
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; }

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = CUDART_VERSION;
  return cudaSuccess;
}
