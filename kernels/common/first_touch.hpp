// New memory costs most when it is first touched, so threads share that work.
#pragma once

#include <cstdint>
#include <span>

#include "common/huge_pages.hpp"
#include "common/parallel.hpp"

namespace gramian {

// Has each huge page that begins in this new memory cleared by one thread. When several threads meet such a page at
// once, Linux clears a page for every one of them, and keeps one.
template <class T>
void touch_huge_pages(std::span<T> memory, int threads) {
  constexpr Index page = huge_page / sizeof(T);
  const auto first = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(memory.data()) % huge_page / sizeof(T));
  if (first < std::ssize(memory))
    parallel_for(threads, ceil_div(std::ssize(memory) - first, page),
                 [&](Index k) { memory[first + (k * page)] = T{}; });
}

// As large_vector.
template <class T>
std::vector<T> touched_vector(int threads, std::size_t size) {
  std::vector values = large_room<T>(size);
  touch_huge_pages(std::as_writable_bytes(std::span(values.data(), size)), threads);
  values.resize(size);
  return values;
}

}  // namespace gramian
