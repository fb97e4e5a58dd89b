// What the code shared by the host and the device builds on.
#pragma once

#include <cstdint>
#include <cstring>
#include <gramian/views.hpp>

#ifdef __CUDACC__
#define GRAMIAN_SHARED __host__ __device__ inline
#else
#define GRAMIAN_SHARED inline
#endif

namespace gramian {

// std::min and std::max are not device functions.
template <class T>
GRAMIAN_SHARED T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
GRAMIAN_SHARED T larger(T a, T b) {
  return a < b ? b : a;
}

GRAMIAN_SHARED constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

GRAMIAN_SHARED constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

GRAMIAN_SHARED std::uint64_t bits_of(double value) {
  std::uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

template <class T>
inline constexpr Index bytes_of = sizeof(T);

}  // namespace gramian
