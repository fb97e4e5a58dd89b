// The kernels that build a chunk of [Φ Y], and weigh its rows.
//
// Mapping, in all of them: a thread owns a row, and blockIdx.y every gridDim.y-th column.
// Why: the chunk lies by columns, so a warp reads and writes adjacent words, and all its lanes follow one list of
// factors or steps. Each is limited by memory bandwidth, unless a program calls a costly function.
#include "common/formulas.hpp"
#include "cuda/block.cuh"
#include "cuda/gram/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

// Turns the raw rows into columns of inputs, targets and weights. Its reads are not adjacent, but each cache line that
// one brings in serves the next columns.
__global__ void read_inputs(DesignChunk chunk) {
  const Index row = grid_thread();
  if (row >= chunk.padded) return;
  const bool real = row < chunk.values.rows;
  for (Index k = blockIdx.y; k < chunk.input_count + chunk.targets(); k += gridDim.y) {
    const double value = real ? input_value(chunk.inputs[k], chunk.raw(row, k)) : 0;
    (k < chunk.input_count ? chunk.factors(row, k) : chunk.values(row, chunk.terms + k - chunk.input_count)) = value;
  }
  if (blockIdx.y == 0 && real) chunk.weights[row] = chunk.given_weights.columns > 0 ? chunk.given_weights(row, 0) : 1;
}

// The program's stack is a local array, which L1 holds.
__global__ void run_programs(DesignChunk chunk) {
  const Index row = grid_thread();
  if (row >= chunk.values.rows) return;
  for (Index k = chunk.input_count + blockIdx.y; k < chunk.factors.count; k += gridDim.y) {
    chunk.factors(row, k) =
        program_value<double>(chunk.programs, k - chunk.input_count, [&](Index i) { return chunk.factors(row, i); });
  }
}

// A block's factors stay in L1, and no term reads another, so only the writes reach memory.
__global__ void write_terms(DesignChunk chunk) {
  const Index row = grid_thread();
  if (row >= chunk.padded) return;
  const double* __restrict__ factors = chunk.factors.data + row;
  const auto factor = [&](Index k) { return factors[k * chunk.factors.stride]; };
  for (Index t = blockIdx.y; t < chunk.terms; t += gridDim.y) {
    chunk.values(row, t) = row < chunk.values.rows ? scalar::term_value(chunk.table, t, 1.0, factor) : 0;
  }
}

__global__ void activate_each(Activation activation, const double* offsets, Columns values) {
  const Index row = grid_thread();
  if (row >= values.rows) return;
  for (Index j = blockIdx.y; j < values.count; j += gridDim.y) {
    values(row, j) = scalar::activate(activation, values(row, j) + (offsets == nullptr ? 0 : offsets[j]));
  }
}

__global__ void scale_each_row(Columns in, const double* factors, RowFactor use, double* out) {
  const Index row = grid_thread();
  if (row >= in.rows) return;
  const double given = factors[row];
  const double factor = use == RowFactor::plain || given == 0 ? given : use == RowFactor::root ? ::sqrt(given) : 1;
  // A row of weight 0 is absent, even if its numbers are not finite.
  for (Index j = blockIdx.y; j < in.count; j += gridDim.y)
    out[(j * in.stride) + row] = factor == 0 ? 0 : in(row, j) * factor;
}

// Here a thread owns the whole row.
__global__ void softmax_rows(SoftmaxColumns columns, Index rows) {
  if (grid_thread() < rows) softmax_row(columns, grid_thread());
}

}  // namespace

void build_design(const DesignChunk& chunk, cudaStream_t stream) {
  launch(read_inputs, grid_for(chunk.padded, chunk.input_count + chunk.targets()), plain_block, 0, stream, chunk);
  if (const Index programs = chunk.factors.count - chunk.input_count; programs > 0) {
    launch(run_programs, grid_for(chunk.values.rows, programs, 8), plain_block, 0, stream, chunk);
  }
  launch(write_terms, grid_for(chunk.padded, chunk.terms), plain_block, 0, stream, chunk);
}

void activate_columns(Activation activation, const double* offsets, Columns values, cudaStream_t stream) {
  launch(activate_each, grid_for(values.rows, values.count), plain_block, 0, stream, activation, offsets, values);
}

void scale_rows(Columns in, const double* factors, RowFactor use, double* out, cudaStream_t stream) {
  launch(scale_each_row, grid_for(in.rows, in.count), plain_block, 0, stream, in, factors, use, out);
}

void apply_softmax(SoftmaxColumns columns, Index rows, cudaStream_t stream) {
  launch(softmax_rows, blocks_for(rows), plain_block, 0, stream, columns, rows);
}

}  // namespace gramian::backend::cuda
