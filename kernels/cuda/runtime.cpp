#include "cuda/runtime.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>

#include "backend/no_room.hpp"
#include "cuda/stream.hpp"

namespace gramian::backend::cuda {
namespace {

std::atomic<bool> shut_down = false;
thread_local Pool* scope_pool = nullptr;

// A function of the driver, or null. The module does not link the driver, so that it loads where there is none.
template <class Function>
Function* from_driver(const char* name) {
  void* address = nullptr;
  cudaDriverEntryPointQueryResult found{};
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion(name, &address, CUDART_VERSION, cudaEnableDefault, &found);
  return status == cudaSuccess && found == cudaDriverEntryPointSuccess ? reinterpret_cast<Function*>(address) : nullptr;
}

// cudaGetDevice says 0 in a thread that has used no GPU, and setting that again would start GPU 0, at a cost of some
// hundreds of MiB in every process. So what is put back is the driver's context, or the lack of one.
struct Contexts {
  int (*get)(void**) = from_driver<int(void**)>("cuCtxGetCurrent");
  int (*set)(void*) = from_driver<int(void*)>("cuCtxSetCurrent");
};

const Contexts& contexts() {
  static const Contexts functions;
  return functions;
}

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // or the next launch would be blamed for it
  const std::string message = std::string("CUDA failed in ").append(action).append(": ") + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceFault(message);
}

// Exit handlers run in reverse order, so this one runs before any that the library has just registered.
void note_start(Library library) {
  static std::array<std::once_flag, 4> noted;
  std::call_once(noted.at(static_cast<std::size_t>(library)),
                 [] { static_cast<void>(std::atexit([] { shut_down = true; })); });
}

bool has_shut_down() { return shut_down; }

int current_device() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "asking for the current GPU");
  return ordinal;
}

DeviceScope::DeviceScope(int ordinal) noexcept : pool_before_(scope_pool) {
  if (shut_down) return;
  restores_ = contexts().get != nullptr && contexts().set != nullptr && contexts().get(&context_before_) == 0;
  static_cast<void>(cudaSetDevice(ordinal));
}

DeviceScope::DeviceScope(const Stream& stream) noexcept : DeviceScope(stream.pool().ordinal()) {
  scope_pool = &stream.pool();
}

DeviceScope::~DeviceScope() {
  scope_pool = pool_before_;
  if (restores_) static_cast<void>(contexts().set(context_before_));
}

Pool* DeviceScope::current_pool() { return scope_pool; }

}  // namespace gramian::backend::cuda
