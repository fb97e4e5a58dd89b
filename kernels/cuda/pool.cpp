#include "cuda/pool.hpp"

#include <bit>
#include <cstdint>
#include <exception>
#include <string>

namespace gramian::backend::cuda {
namespace {

// The freed memory that a pool holds on to. More would be lost to the caller's other libraries, and with none the pool
// would go back to the driver after every wait. Both are judgements.
constexpr std::uint64_t kept_device_bytes = std::uint64_t{1} << 30;
constexpr Index largest_kept_pinned = Index{64} << 20;

// Pinned blocks that are kept come in powers of two, so that there are few kinds.
Index pinned_size(Index bytes) {
  return bytes > largest_kept_pinned ? bytes : static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(bytes)));
}

void check_allocation(cudaError_t status, Place place, Index bytes) {
  if (status == cudaSuccess) return;
  check(status, std::string("allocating ").append(std::to_string(bytes)) +
                    (place == Place::device ? " bytes" : " pinned bytes"));
}

void* allocate_plainly(Place place, Index bytes) {
  void* memory = nullptr;
  check_allocation(place == Place::device ? cudaMalloc(&memory, bytes) : cudaMallocHost(&memory, bytes), place, bytes);
  return memory;
}

// CUDA's own wait inside these calls is allowed by its documents, and not promised.
void release_plainly(Place place, void* memory) {
  static_cast<void>(cudaDeviceSynchronize());
  static_cast<void>(place == Place::device ? cudaFree(memory) : cudaFreeHost(memory));
}

}  // namespace

Pool::Pool(std::optional<void*> lent) : stream_(static_cast<cudaStream_t>(lent.value_or(nullptr))) {
  if (!lent) {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    owned_stream_.reset(stream_);
  }
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, ordinal_), "asking about a GPU");
  if (has_pools == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal_};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a pool of memory");
  device_memory_.reset(pool);
  std::uint64_t threshold = kept_device_bytes;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold), "creating a pool of memory");
}

Pool::~Pool() {
  if (has_shut_down()) return;
  const DeviceScope scope(ordinal_);
  for (const auto& [bytes, memory] : spare_pinned_) static_cast<void>(cudaFreeHost(memory));
  owned_stream_.reset();
  device_memory_.reset();
}

void* Pool::allocate(Place place, Index bytes) {
  if (place == Place::pinned) {
    const auto spare = spare_pinned_.extract(pinned_size(bytes));
    return spare ? spare.mapped() : allocate_plainly(place, pinned_size(bytes));
  }
  if (!device_memory_) return allocate_plainly(place, bytes);
  void* memory = nullptr;
  check_allocation(cudaMallocFromPoolAsync(&memory, bytes, device_memory_.get(), stream_), place, bytes);
  return memory;
}

void Pool::release(Place place, void* memory, Index bytes) noexcept {
  // The host may write to pinned memory as soon as it has it again. And an exception may have skipped the wait for a
  // copy whose host memory is about to go.
  if (place == Place::pinned || std::uncaught_exceptions() > 0) static_cast<void>(cudaStreamSynchronize(stream_));
  if (place == Place::device && device_memory_) return static_cast<void>(cudaFreeAsync(memory, stream_));
  if (place == Place::device || bytes > largest_kept_pinned) return release_plainly(place, memory);
  try {
    spare_pinned_.emplace(pinned_size(bytes), memory);
  } catch (const std::bad_alloc&) {
    release_plainly(place, memory);
  }
}

void Release::operator()(void* memory) const noexcept {
  if (has_shut_down()) return;
  const DeviceScope scope(ordinal);
  pool ? pool->release(place, memory, bytes) : release_plainly(place, memory);
}

std::unique_ptr<void, Release> allocate(Place place, Index bytes) {
  Pool* pool = DeviceScope::current_pool();
  if (pool != nullptr) return {pool->allocate(place, bytes), {place, bytes, pool->ordinal(), pool->shared_from_this()}};
  const int ordinal = current_device();
  return {allocate_plainly(place, bytes), {place, bytes, ordinal}};
}

}  // namespace gramian::backend::cuda
