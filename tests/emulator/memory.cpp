// Device memory: it starts poisoned, ends at a guard page, and is closed to the host.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <new>

#include "emulator.hpp"

namespace emulator {
namespace {

std::size_t page() { return sysconf(_SC_PAGESIZE); }

bool is_refused() {
  if (counts().allocations != counts().refused_allocation) return false;
  counts().refused_allocation = -1;
  return true;
}

struct Heap {
  std::map<const std::byte*, std::unique_ptr<Guarded>> allocations;
  // Freed in the order of a stream that has not come that far.
  std::map<const std::byte*, std::unique_ptr<Guarded>> leaving;
  std::size_t used = 0;
};

Heap& heap() {
  static Heap& instance = *new Heap;  // it must last until the shutdown
  return instance;
}

// Moves an allocation to those that are leaving, and returns whether there was one.
bool retire(void* address) {
  auto node = heap().allocations.extract(static_cast<std::byte*>(address));
  if (node.empty()) return false;
  heap().used -= node.mapped()->size();
  --counts().live_allocations;
  heap().leaving.insert(std::move(node));
  return true;
}

}  // namespace

Guarded::Guarded(std::size_t bytes) : size_(bytes), usable_((bytes + page() - 1) / page() * page()) {
  void* mapping = mmap(nullptr, usable_ + (2 * page()), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_ = static_cast<std::byte*>(mapping);
  data_ = mapping_ + page() + usable_ - bytes;
  allow_access(true);
  poison();
}

Guarded::~Guarded() { munmap(mapping_, usable_ + (2 * page())); }

// As a float or a double this is NaN, and as an index it is far out of bounds.
void Guarded::poison() const {
  constexpr unsigned word = 0x7FF7A5A5;
  std::memset(data_, 0xA5, size_);
  for (std::size_t at = 0; at + sizeof word <= size_; at += sizeof word) std::memcpy(data_ + at, &word, sizeof word);
}

void Guarded::allow_access(bool allowed) const {
  mprotect(mapping_ + page(), usable_, allowed ? PROT_READ | PROT_WRITE : PROT_NONE);
}

bool on_device(const void* address, std::size_t bytes) {
  const auto guard = lock();
  const auto* first = static_cast<const std::byte*>(address);
  auto after = heap().allocations.upper_bound(first);
  if (after == heap().allocations.begin()) return false;
  const Guarded& memory = *(--after)->second;
  return first + bytes <= memory.data() + memory.size();
}

void open_device_memory(bool open) {
  for (const auto& [address, memory] : heap().allocations) memory->allow_access(open);
  for (const auto& [address, memory] : heap().leaving) memory->allow_access(open);
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaMalloc(void** devPtr, std::size_t size) {
  const auto guard = lock();
  if (is_refused() || heap().used + size > machine().memory) return cudaErrorMemoryAllocation;
  auto memory = std::make_unique<Guarded>(size);
  memory->allow_access(false);
  *devPtr = memory->data();
  heap().used += size;
  heap().allocations.emplace(static_cast<std::byte*>(*devPtr), std::move(memory));
  ++counts().allocations;
  ++counts().live_allocations;
  return cudaSuccess;
}

cudaError_t cudaFree(void* devPtr) {
  const auto guard = lock();
  ++counts().device_waits;
  if (!retire(devPtr)) return cudaErrorInvalidValue;
  heap().leaving.erase(static_cast<std::byte*>(devPtr));
  return cudaSuccess;
}

// NOLINTNEXTLINE(readability-identifier-naming): it is CUDA's name
struct CUmemPoolHandle_st {};

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  if (!machine().has_pools || poolProps->allocType != cudaMemAllocationTypePinned ||
      poolProps->location.type != cudaMemLocationTypeDevice) {
    return cudaErrorInvalidValue;
  }
  *memPool = new CUmemPoolHandle_st;
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) {
  const auto guard = lock();
  delete memPool;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*memPool*/, cudaMemPoolAttr attr, void* /*value*/) {
  return attr == cudaMemPoolAttrReleaseThreshold ? cudaSuccess : cudaErrorInvalidValue;
}

// The memory is poisoned when the stream comes this far, so what another stream wrote too early is lost.
cudaError_t cudaMallocFromPoolAsync(void** ptr, std::size_t size, cudaMemPool_t /*memPool*/, cudaStream_t stream) {
  const auto guard = lock();
  if (const cudaError_t status = cudaMalloc(ptr, size); status != cudaSuccess) return status;
  enqueue(stream, [memory = heap().allocations.at(static_cast<std::byte*>(*ptr)).get()] { memory->poison(); });
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  const auto guard = lock();
  if (!retire(devPtr)) return cudaErrorInvalidValue;
  enqueue(hStream, [devPtr] { heap().leaving.erase(static_cast<std::byte*>(devPtr)); });
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** ptr, std::size_t size) {
  const auto guard = lock();
  *ptr = is_refused() ? nullptr : std::malloc(size);
  if (*ptr == nullptr) return cudaErrorMemoryAllocation;
  std::memset(*ptr, 0xFF, size);
  ++counts().allocations;
  ++counts().live_allocations;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* ptr) {
  const auto guard = lock();
  std::free(ptr);
  ++counts().device_waits;
  --counts().live_allocations;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  *attributes = {};
  attributes->type = on_device(ptr, 1) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const auto guard = lock();
  *total = machine().memory;
  *free = *total - (machine().reports_use ? heap().used : 0);
  return cudaSuccess;
}
