// The few things that differ between a GPU and the emulator, which has its own copy of this header.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "cuda/stream.hpp"

#ifdef GRAMIAN_USES_THRUST
#include <thrust/execution_policy.h>
#endif

namespace gramian::backend::cuda {

// Needs: a grid that is not empty, and no more than 48 KiB of shared memory.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared, cudaStream_t stream,
            const Arguments&... arguments) {
  kernel<<<grid, block, shared, stream>>>(arguments...);
  check(cudaGetLastError(), "launching a kernel");
}

// The block's dynamic shared memory, as the one struct that a kernel keeps there.
template <class Shared>
__device__ Shared& shared_memory() {
  extern __shared__ __align__(16) unsigned char shared_bytes[];
  return *reinterpret_cast<Shared*>(shared_bytes);
}

// The greatest of the warp's values. Every lane makes the call, and gets the result.
__device__ inline unsigned warp_greatest(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(0xFFFFFFFFU, value);
#else
  for (int offset = 16; offset > 0; offset /= 2) value = max(value, __shfl_xor_sync(0xFFFFFFFFU, value, offset));
  return value;
#endif
}

// 1 / value to about a unit in the last place, in one instruction. Needs: a value that is not subnormal.
__device__ inline float reciprocal(float value) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

// A block says that it took so many SMO steps, one after another. Only the emulator counts them.
__device__ inline void count_steps(Index /*steps*/) {}

#ifdef GRAMIAN_USES_THRUST
// Calls run(policy), for Thrust algorithms that go on the stream without waiting. `run` captures by value.
template <class Run>
void with_thrust(cudaStream_t stream, const Run& run) {
  run(thrust::cuda::par_nosync.on(stream));
}
#endif

}  // namespace gramian::backend::cuda
