// The memory of one stream. cudaFree and cudaFreeHost wait for the whole GPU, other programs' streams included, so
// device memory is allocated and freed in the stream's order, and pinned memory is kept for the next use.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "common/portable.hpp"
#include "cuda/runtime.hpp"

namespace gramian::backend::cuda {

enum class Place { device, pinned };

class Pool : public std::enable_shared_from_this<Pool> {
 public:
  // On the current GPU. It makes its own stream, unless it is lent one.
  explicit Pool(std::optional<void*> lent);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  void* allocate(Place place, Index bytes);
  // Work that is already queued on the stream may still use the memory.
  void release(Place place, void* memory, Index bytes) noexcept;

 private:
  int ordinal_ = current_device();
  cudaStream_t stream_;
  Owned<cudaStream_t, cudaStreamDestroy> owned_stream_;
  // It is null on a GPU that has no pools.
  Owned<cudaMemPool_t, cudaMemPoolDestroy> device_memory_;
  std::multimap<Index, void*> spare_pinned_;
};

// Frees one allocation. It keeps its pool alive.
struct Release {
  Place place = Place::device;
  Index bytes = 0;
  int ordinal = 0;
  std::shared_ptr<Pool> pool = {};

  void operator()(void* memory) const noexcept;
};

// From the pool of the current DeviceScope, or straight from CUDA if that has none.
std::unique_ptr<void, Release> allocate(Place place, Index bytes);

}  // namespace gramian::backend::cuda
