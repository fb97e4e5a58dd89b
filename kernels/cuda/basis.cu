// The kernels of the Gram engine.
#include "common/formulas.hpp"
#include "cuda/block.cuh"
#include "cuda/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

constexpr Index most_column_groups = 65535;

// Standardises the raw rows, and turns them into columns: the inputs into work space, the target into the chunk.
//
// Mapping: a thread owns a row, and blockIdx.y every gridDim.y-th number of it.
// Why: writes are adjacent across a warp. Reads are not, but each line that one brings in serves the next columns.
__global__ void standardise_rows(DesignChunk chunk) {
  const Index row = grid_thread();
  if (row >= chunk.stride) return;
  for (Index c = blockIdx.y; c < chunk.width; c += gridDim.y) {
    double* column =
        c < chunk.inputs ? chunk.standardised + (c * chunk.stride) : chunk.out + (chunk.terms * chunk.stride);
    column[row] = row < chunk.rows ? standardise(chunk.maps[c], chunk.raw[(row * chunk.width) + c]) : 0;
  }
}

// Writes Φ.
//
// Mapping: a thread owns a row, and blockIdx.y every gridDim.y-th term.
// Why: a warp reads and writes adjacent words, and follows one list of factors. A block's inputs stay in L1, and no
// term reads another, so only the writes reach memory. Limited by memory bandwidth.
__global__ void write_terms(DesignChunk chunk) {
  const Index row = grid_thread();
  if (row >= chunk.stride) return;
  const double* __restrict__ inputs = chunk.standardised + row;
  const auto input = [&](Index c) { return inputs[c * chunk.stride]; };
  const double one = row < chunk.rows ? 1 : 0;
  for (Index t = blockIdx.y; t < chunk.terms; t += gridDim.y) {
    chunk.out[(t * chunk.stride) + row] = scalar::term_value(chunk.table, t, one, input);
  }
}

// Mapping: a thread owns an entry, and walks the slices in order, so that every run gives the same bits.
__global__ void sum_slices(double* slices, Index count, Index size) {
  const Index entry = grid_thread();
  if (entry >= size) return;
  double sum = 0;
  for (Index slice = 0; slice < count; ++slice) sum += slices[(slice * size) + entry];
  slices[entry] = sum;
}

dim3 grid_for(Index rows, Index columns) {
  constexpr Index columns_for_a_thread = 32;
  return {blocks_for(rows),
          static_cast<unsigned>(smaller(ceil_div(columns, columns_for_a_thread), most_column_groups))};
}

}  // namespace

void build_design(const DesignChunk& chunk, cudaStream_t stream) {
  launch(standardise_rows, grid_for(chunk.stride, chunk.width), plain_block, 0, stream, chunk);
  launch(write_terms, grid_for(chunk.stride, chunk.terms), plain_block, 0, stream, chunk);
}

void add_slices(double* slices, Index count, Index size, cudaStream_t stream) {
  if (count > 1) launch(sum_slices, blocks_for(size), plain_block, 0, stream, slices, count, size);
}

}  // namespace gramian::backend::cuda
