// The three things that differ between a GPU and the emulator, which has its own copy of this header.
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

#ifdef GRAMIAN_USES_THRUST
// Calls run(policy), for Thrust algorithms that go on the stream without waiting. `run` captures by value.
template <class Run>
void with_thrust(cudaStream_t stream, const Run& run) {
  run(thrust::cuda::par_nosync.on(stream));
}
#endif

}  // namespace gramian::backend::cuda
