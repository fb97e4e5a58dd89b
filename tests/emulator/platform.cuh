// Stands in for kernels/cuda/gpu/platform.cuh, and for what nvcc has built in.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "cuda/stream.hpp"
#include "emulator.hpp"

#ifdef GRAMIAN_USES_THRUST
#include <thrust/execution_policy.h>
#include <thrust/system_error.h>
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): these are CUDA's names
#undef __launch_bounds__
#define __launch_bounds__(...)

extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;

inline void __syncthreads() { emulator::block_barrier(); }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline int __popc(unsigned bits) { return std::popcount(bits); }

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int offset) {
  unsigned long long word = 0;
  std::memcpy(&word, &value, sizeof value);
  const unsigned long long* words = emulator::warp_exchange(mask, word);
  std::memcpy(&value, &words[(threadIdx.x % 32) ^ offset], sizeof value);
  return value;
}

inline unsigned __ballot_sync(unsigned mask, int flag) {
  const unsigned long long* words = emulator::warp_exchange(mask, flag != 0 ? 1 : 0);
  unsigned votes = 0;
  for (int lane = 0; lane < 32; ++lane) votes |= static_cast<unsigned>(words[lane]) << lane;
  return votes;
}

// Fibers switch only at barriers and shuffles.
template <class T>
T atomicAdd(T* place, T amount) {
  const T before = *place;
  *place += amount;
  return before;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gramian::backend::cuda {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared, cudaStream_t stream,
            const Arguments&... arguments) {
  check(emulator::launch(grid, block, shared, stream, [=] { kernel(arguments...); }), "launching a kernel");
}

template <class Shared>
Shared& shared_memory() {
  return *static_cast<Shared*>(emulator::shared_memory(sizeof(Shared)));
}

inline unsigned warp_greatest(unsigned value) {
  const unsigned long long* words = emulator::warp_exchange(0xFFFFFFFFU, value);
  return static_cast<unsigned>(*std::max_element(words, words + 32));
}

inline float reciprocal(float value) { return 1 / value; }

inline void count_steps(Index steps) { emulator::count_steps(steps); }

#ifdef GRAMIAN_USES_THRUST
template <class Run>
void with_thrust(cudaStream_t stream, const Run& run) {
  if (emulator::machine().thrust_fails)
    throw thrust::system_error(1, thrust::generic_category(), "parallel_for failed");
  const auto guard = emulator::lock();
  ++emulator::counts().launches;
  emulator::enqueue(stream, [run] { run(thrust::host); });
}
#endif

}  // namespace gramian::backend::cuda
