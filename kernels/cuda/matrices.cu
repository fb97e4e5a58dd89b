// Small kernels on whole matrices. Each is limited by memory bandwidth, and has one writer for each result, so that
// every run gives the same bits.
#include "cuda/block.cuh"
#include "cuda/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

__global__ void do_nothing() {}

// Mapping: a thread owns an entry, and walks the slices in order.
__global__ void sum_slices(const double* slices, Index count, Index order, double* out) {
  const Index entry = grid_thread();
  if (entry >= order * order) return;
  const Index lower = (smaller(entry / order, entry % order) * order) + larger(entry / order, entry % order);
  double sum = 0;
  for (Index slice = 0; slice < count; ++slice) sum += slices[(slice * order * order) + lower];
  out[entry] = sum;
}

// Mapping: a thread owns a row, and blockIdx.y every gridDim.y-th column.
__global__ void clear_lower(Columns square) {
  const Index i = grid_thread();
  if (i >= square.count) return;
  for (Index j = blockIdx.y; j < i; j += gridDim.y) square(i, j) = 0;
}

// Mapping: a thread owns a diagonal entry.
__global__ void add_diagonal(Columns square, const double* diagonal) {
  const Index j = grid_thread();
  if (j < square.count) square(j, j) += diagonal == nullptr ? 1 : diagonal[j];
}

// Mapping: a thread owns a row. By rows its reads are not adjacent, but each cache line serves the next columns.
__global__ void row_distances(Strided x, Index rows, const double* centre, double* out) {
  const Index row = grid_thread();
  if (row >= rows) return;
  double sum = 0;
  for (Index c = 0; c < x.columns; ++c) {
    const double difference = x(row, c) - (centre == nullptr ? 0 : centre[c]);
    sum += difference * difference;
  }
  out[row] = sum;
}

// Mapping: a thread owns a column of every slices-th row, so that in a matrix by rows a warp reads adjacent words.
__global__ void sum_slices_of_columns(Strided x, Strided weights, Index rows, const double* centre, double unit,
                                      ColumnSums* space, Index slices) {
  const Index owned = grid_thread();
  if (owned >= slices * x.columns) return;
  const Index c = owned % x.columns;
  ColumnSums sums;
  for (Index row = owned / x.columns; row < rows; row += slices) {
    const double weight = weights.columns > 0 ? weights(row, 0) : 1;
    if (weight != 0) sums.add(x(row, c), centre[c], weight * unit);
  }
  space[owned] = sums;
}

// Mapping: a thread owns a column, and walks the slices in order.
__global__ void merge_slices_of_columns(const ColumnSums* space, Index slices, Index columns, ColumnSums* sums) {
  const Index c = grid_thread();
  if (c >= columns) return;
  ColumnSums merged = sums[c];
  for (Index slice = 0; slice < slices; ++slice) merged.merge(space[(slice * columns) + c]);
  sums[c] = merged;
}

constexpr int sweep_threads = 128;
struct SweepShared {
  interior::Totals of_thread[sweep_threads];
};

// Mapping: a thread owns every (threads in the grid)-th row, and a block merges its threads' totals in a fixed tree.
__global__ void __launch_bounds__(sweep_threads)
    sweep_some_rows(interior::Vectors vectors, interior::Sweep sweep, interior::Totals* parts) {
  interior::Totals own;
  for (Index row = grid_thread(); row < vectors.rows; row += static_cast<Index>(gridDim.x) * sweep_threads)
    sweep_row(vectors, sweep, row, own);
  interior::Totals* totals = shared_memory<SweepShared>().of_thread;
  totals[thread()] = own;
  for (int half = sweep_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread() < half) totals[thread()].merge(totals[thread() + half]);
  }
  if (thread() == 0) parts[blockIdx.x] = totals[0];
}

}  // namespace

// Four rows for a thread, and no more blocks than a large GPU runs at once.
Index sweep_parts(Index rows) { return smaller<Index>(ceil_div(rows, Index{4} * sweep_threads), 1024); }

void sweep_rows(const interior::Vectors& vectors, const interior::Sweep& sweep, interior::Totals* parts,
                cudaStream_t stream) {
  launch(sweep_some_rows, static_cast<unsigned>(sweep_parts(vectors.rows)), sweep_threads, sizeof(SweepShared), stream,
         vectors, sweep, parts);
}

void try_a_kernel(cudaStream_t stream) { launch(do_nothing, 1, warp_size, 0, stream); }

void add_symmetric_slices(const double* slices, Index count, Index order, double* out, cudaStream_t stream) {
  launch(sum_slices, blocks_for(order * order), plain_block, 0, stream, slices, count, order, out);
}

void clear_below_diagonal(Columns square, cudaStream_t stream) {
  launch(clear_lower, grid_for(square.count, square.count), plain_block, 0, stream, square);
}

void add_to_diagonal(Columns square, const double* diagonal, cudaStream_t stream) {
  launch(add_diagonal, blocks_for(square.count), plain_block, 0, stream, square, diagonal);
}

void find_squared_distances(Strided x, Index rows, const double* centre, double* out, cudaStream_t stream) {
  launch(row_distances, blocks_for(rows), plain_block, 0, stream, x, rows, centre, out);
}

void add_column_sums(Strided x, Strided weights, Index rows, const double* centre, double unit, ColumnSums* space,
                     Index slices, ColumnSums* sums, cudaStream_t stream) {
  launch(sum_slices_of_columns, blocks_for(slices * x.columns), plain_block, 0, stream, x, weights, rows, centre, unit,
         space, slices);
  launch(merge_slices_of_columns, blocks_for(x.columns), plain_block, 0, stream, space, slices, x.columns, sums);
}

}  // namespace gramian::backend::cuda
