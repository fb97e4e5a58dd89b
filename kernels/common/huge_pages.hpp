// Large arrays in huge pages. Those fault 512 times less often when they are first touched, and spare an array that is
// read at random most of its misses in the address cache.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace gramian {

inline constexpr std::size_t huge_page = 2 << 20;

// Only advice, for the whole huge pages within this memory.
inline void advise_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

// An empty vector with this capacity.
template <class T>
std::vector<T> large_room(std::size_t size) {
  std::vector<T> values;
  values.reserve(size);
  advise_huge_pages(values.data(), size * sizeof(T));
  return values;
}

// Its values are zeros. Filling it with a given struct would take GCC's library eight times as long.
template <class T>
std::vector<T> large_vector(std::size_t size) {
  std::vector values = large_room<T>(size);
  values.resize(size);
  return values;
}

}  // namespace gramian
