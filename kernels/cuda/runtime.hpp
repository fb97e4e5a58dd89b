// Living with the CUDA runtime: its errors, its current GPU, and its end.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>
#include <type_traits>

namespace gramian::backend::cuda {

// Throws a DeviceFault for a failure, which is OutOfMemory for a lack of memory.
void check(cudaError_t status, std::string_view action);

// CUDA and its libraries shut down as the process exits, and a static Context can outlive them. It must then leave
// its handles and its memory to the operating system. Call note_start after starting each library.
enum class Library { runtime, blas, sparse, solver };
void note_start(Library library);
bool has_shut_down();

// A unique_ptr for a handle that `destroy` frees. Nothing useful can be done about a failure to free.
template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const {
    if (!has_shut_down()) static_cast<void>(destroy(handle));
  }
};
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

int current_device();

class Pool;
class Stream;

// Makes a GPU the thread's current one for a scope, and then puts back the caller's.
// If that fails, so does the next call, which can throw; this also runs in destructors.
class DeviceScope {
 public:
  explicit DeviceScope(int ordinal) noexcept;
  // The stream's GPU. Arrays that are made in the scope come from its pool, and are for work on that stream.
  explicit DeviceScope(const Stream& stream) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

  // The pool of the thread's innermost scope that has one, or null.
  static Pool* current_pool();

 private:
  // The driver's context, which is null in a thread that has used no GPU.
  void* context_before_ = nullptr;
  bool restores_ = false;
  Pool* pool_before_;
};

}  // namespace gramian::backend::cuda
