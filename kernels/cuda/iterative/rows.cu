// The iterative engine's work on single rows. Each kernel has one writer for each result, so that every run gives the
// same bits.
#include "cuda/block.cuh"
#include "cuda/iterative/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

// The threads that merge a block's sums, before the first merges theirs.
constexpr int mergers = 16;

struct BlockSums {
  RowSums of_thread[plain_block];
};

__device__ void merge_block(const RowSums& sums, RowSums* partial) {
  RowSums* shared = shared_memory<BlockSums>().of_thread;
  shared[thread()] = sums;
  __syncthreads();
  for (int other = thread() + mergers; thread() < mergers && other < threads(); other += mergers)
    shared[thread()].merge(shared[other]);
  __syncthreads();
  if (thread() > 0) return;
  for (int other = 1; other < mergers; ++other) shared[0].merge(shared[other]);
  partial[blockIdx.x].merge(shared[0]);
}

// Mapping: a thread owns every so-many-th row, and a block one partial sum.
// Limited by memory bandwidth, or by float64's exponential.
__global__ void apply_to_rows(RowTask task, Index first, Index count, double* values, RowSums* partial) {
  RowSums sums;
  for (Index i = grid_thread(); i < count; i += static_cast<Index>(gridDim.x) * threads())
    task.apply(first + i, values + (i * task.outputs), sums);
  merge_block(sums, partial);
}

// Mapping: the same.
__global__ void sweep_system(SystemSweep sweep, RowSums* partial) {
  RowSums sums;
  for (Index i = grid_thread(); i < sweep.rows; i += static_cast<Index>(gridDim.x) * threads())
    sweep.apply(sweep.first + i, sums);
  merge_block(sums, partial);
}

// Mapping: a thread owns a row, and blockIdx.y every gridDim.y-th column, so that a warp reads adjacent words.
__global__ void add_signed_rows(Columns terms, const double* curvatures, Index first, Columns buckets) {
  const Index i = grid_thread();
  if (i >= terms.rows) return;
  const double factor = sketch_factor(first + i, curvatures[first + i]);
  for (Index j = blockIdx.y; j < terms.count; j += gridDim.y) buckets(i, j) += factor * terms(i, j);
}

// Mapping: the same.
__global__ void square_each(Columns in, double* out) {
  const Index i = grid_thread();
  if (i >= in.rows) return;
  for (Index j = blockIdx.y; j < in.count; j += gridDim.y) out[(j * in.stride) + i] = in(i, j) * in(i, j);
}

unsigned threads_for_rows(Index rows) {
  return static_cast<unsigned>(smaller<Index>(round_up(rows, warp_size), plain_block));
}

}  // namespace

Index partial_sums_for(Index rows) { return smaller(ceil_div(rows, plain_block), partial_sums); }

void apply_task(const RowTask& task, Index first, Index count, double* values, RowSums* partial, cudaStream_t stream) {
  launch(apply_to_rows, static_cast<unsigned>(partial_sums_for(count)), threads_for_rows(count), sizeof(BlockSums),
         stream, task, first, count, values, partial);
}

void apply_sweep(const SystemSweep& sweep, RowSums* partial, cudaStream_t stream) {
  launch(sweep_system, static_cast<unsigned>(partial_sums_for(sweep.rows)), threads_for_rows(sweep.rows),
         sizeof(BlockSums), stream, sweep, partial);
}

void add_to_buckets(Columns terms, const double* curvatures, Index first, Columns buckets, cudaStream_t stream) {
  launch(add_signed_rows, grid_for(terms.rows, terms.count), plain_block, 0, stream, terms, curvatures, first, buckets);
}

void square_entries(Columns in, double* out, cudaStream_t stream) {
  launch(square_each, grid_for(in.rows, in.count), plain_block, 0, stream, in, out);
}

}  // namespace gramian::backend::cuda
