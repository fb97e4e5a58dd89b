// The launchers of the iterative engine's CUDA kernels. Every pointer is to device memory, and every call only queues
// work.
#pragma once

#include "common/kernel_system.hpp"
#include "common/row_steps.hpp"
#include "cuda/kernels.hpp"

namespace gramian::backend::cuda {

// A pass has this many partial sums, one for each thread block. That is four blocks for each multiprocessor of an H100.
inline constexpr Index partial_sums = 528;
// How many of them a launch over these rows uses.
Index partial_sums_for(Index rows);

// Applies the task to `count` rows from `first` on, whose values lie row after row, and merges into `partial`.
void apply_task(const RowTask& task, Index first, Index count, double* values, RowSums* partial, cudaStream_t stream);
// The same for a sweep.
void apply_sweep(const SystemSweep& sweep, RowSums* partial, cudaStream_t stream);
// Adds each row of `terms`, which begin at row `first`, to the same row of `buckets`, times its sketch_factor.
void add_to_buckets(Columns terms, const double* curvatures, Index first, Columns buckets, cudaStream_t stream);
// `out` is laid out like `in`, and may be it.
void square_entries(Columns in, double* out, cudaStream_t stream);

}  // namespace gramian::backend::cuda
