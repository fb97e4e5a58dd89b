// The emulator's parts, as they see each other. docs/architecture.md says what it catches, and what it cannot.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "counts.hpp"

namespace emulator {

// One host thread at a time talks to the emulator. A call after its shutdown, at exit, ends the process.
std::unique_lock<std::recursive_mutex> lock();

// ---- memory.cpp ----

// Poisoned bytes that end at a guard page.
class Guarded {
 public:
  explicit Guarded(std::size_t bytes);
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  void poison() const;
  void allow_access(bool allowed) const;

 private:
  std::size_t size_;
  std::size_t usable_;
  std::byte* mapping_;
  std::byte* data_;
};

// Whether the range lies within one allocation of device memory.
bool on_device(const void* address, std::size_t bytes);
// Device memory can be touched only during device work.
void open_device_memory(bool open);

// ---- machine.cpp ----

Counts& counts();
Machine& machine();
// A sticky error: every later wait returns it, and no GPU can be started.
void fault(const std::string& cause);
cudaError_t sticky_error();
// Whether GRAMIAN_EMULATOR_FAULT has this value. It plants a fault, for the bundle to find: "wrong-products",
// "sticky-error" or "hang".
bool is_planted(std::string_view name);

// ---- streams.cpp ----

// The work runs when something waits for it, and no sooner.
void enqueue(cudaStream_t stream, std::function<void()> work);

// ---- fibers.cpp ----

cudaError_t launch(dim3 grid, dim3 block, std::size_t shared, cudaStream_t stream, std::function<void()> kernel);

// For kernels.
void* shared_memory(std::size_t bytes);
void block_barrier();
void count_steps(long steps);
// Offers a word to the warp, and returns all 32 lanes' words.
const unsigned long long* warp_exchange(unsigned mask, unsigned long long word);

}  // namespace emulator
