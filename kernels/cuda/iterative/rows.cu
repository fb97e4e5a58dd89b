// The iterative engine's work on single rows. Each kernel has one writer for each result, so that every run gives the
// same bits.
#include "cuda/block.cuh"
#include "cuda/iterative/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

struct BlockSums {
  RowSums of_thread[plain_block];
};

// Mapping: a thread owns every so-many-th row, and a block one partial sum, which its threads merge as a tree.
// Limited by memory bandwidth, or by float64's exponential.
__global__ void apply_to_rows(RowTask task, Index first, Index count, double* values, RowSums* partial) {
  RowSums sums;
  for (Index i = grid_thread(); i < count; i += static_cast<Index>(gridDim.x) * threads())
    task.apply(first + i, values + (i * task.outputs), sums);
  RowSums* shared = shared_memory<BlockSums>().of_thread;
  shared[thread()] = sums;
  for (int half = plain_block / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread() < half) shared[thread()].merge(shared[thread() + half]);
  }
  if (thread() == 0) partial[blockIdx.x].merge(shared[0]);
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

}  // namespace

void apply_task(const RowTask& task, Index first, Index count, double* values, RowSums* partial, cudaStream_t stream) {
  launch(apply_to_rows, smaller(blocks_for(count), static_cast<unsigned>(partial_sums)), plain_block, sizeof(BlockSums),
         stream, task, first, count, values, partial);
}

void add_to_buckets(Columns terms, const double* curvatures, Index first, Columns buckets, cudaStream_t stream) {
  launch(add_signed_rows, grid_for(terms.rows, terms.count), plain_block, 0, stream, terms, curvatures, first, buckets);
}

void square_entries(Columns in, double* out, cudaStream_t stream) {
  launch(square_each, grid_for(in.rows, in.count), plain_block, 0, stream, in, out);
}

}  // namespace gramian::backend::cuda
