// Residuals in double-double. Unless a kernel says otherwise, its mapping is that of basis.cu.
#include "common/formulas.hpp"
#include "cuda/block.cuh"
#include "cuda/gram/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

__device__ DoubleDouble exact(const Columns& highs, const Columns& lows, Index row, Index column) {
  return {highs(row, column), lows(row, column)};
}

__global__ void input_remainders(DesignChunk chunk, Remainders lows) {
  const Index row = grid_thread();
  if (row >= chunk.values.rows) return;
  for (Index k = blockIdx.y; k < chunk.input_count + chunk.targets(); k += gridDim.y) {
    (k < chunk.input_count ? lows.factors(row, k) : lows.values(row, chunk.terms + k - chunk.input_count)) =
        input_remainder(chunk.inputs[k], chunk.raw(row, k));
  }
}

__global__ void program_remainders(DesignChunk chunk, Remainders lows) {
  const Index row = grid_thread();
  if (row >= chunk.values.rows) return;
  const auto input = [&](Index k) { return exact(chunk.factors, lows.factors, row, k); };
  for (Index k = chunk.input_count + blockIdx.y; k < chunk.factors.count; k += gridDim.y) {
    lows.factors(row, k) = program_remainder(chunk.programs, k - chunk.input_count, chunk.factors(row, k), input);
  }
}

// A term with no factors stays as it is, with a low part of zero.
__global__ void exact_terms(DesignChunk chunk, Remainders lows) {
  const Index row = grid_thread();
  if (row >= chunk.values.rows) return;
  const auto factor = [&](Index k) { return exact(chunk.factors, lows.factors, row, k); };
  for (Index t = blockIdx.y; t < chunk.terms; t += gridDim.y) {
    const DoubleDouble start{chunk.table.starts[t] == chunk.table.starts[t + 1] ? chunk.values(row, t) : 1};
    const DoubleDouble term = scalar::term_value(chunk.table, t, start, factor);
    chunk.values(row, t) = term.high;
    lows.values(row, t) = term.low;
  }
}

// Here the columns are the targets.
__global__ void subtract_fit(DesignChunk chunk, Remainders lows, const DoubleDouble* w) {
  const Index row = grid_thread();
  if (row >= chunk.values.rows) return;
  for (Index target = blockIdx.y; target < chunk.targets(); target += gridDim.y) {
    DoubleDouble residual = exact(chunk.values, lows.values, row, chunk.terms + target);
    for (Index t = 0; t < chunk.terms; ++t) {
      residual = residual - (exact(chunk.values, lows.values, row, t) * w[(target * chunk.terms) + t]);
    }
    chunk.values(row, chunk.terms + target) = residual.high;
    lows.values(row, chunk.terms + target) = residual.low;
  }
}

// Mapping: a warp owns one sum: a column of [Φ r], a target, and a slice of the rows.
// Why: its lanes read adjacent words, the slices keep the GPU busy when the terms are few, and with one writer for
// each sum every run gives the same bits.
__global__ void add_products(DesignChunk chunk, Remainders lows, Index slices, DoubleDouble* sums) {
  const Index size = (chunk.terms + 1) * chunk.targets();
  const Index owned = grid_thread() / warp_size;
  if (owned >= size * slices) return;
  const Index residuals = chunk.terms + (owned % size / (chunk.terms + 1));
  const Index term = owned % (chunk.terms + 1);
  const Index column = term < chunk.terms ? term : residuals;
  DoubleDouble sum;
  for (Index row = (owned / size * warp_size) + (thread() % warp_size); row < chunk.values.rows;
       row += slices * warp_size) {
    if (chunk.weights[row] == 0) continue;
    const DoubleDouble weighted = exact(chunk.values, lows.values, row, residuals) * chunk.weights[row];
    sum = sum + (exact(chunk.values, lows.values, row, column) * weighted);
  }
  for (int offset = warp_size / 2; offset > 0; offset /= 2) {
    sum =
        sum + DoubleDouble{__shfl_xor_sync(whole_warp, sum.high, offset), __shfl_xor_sync(whole_warp, sum.low, offset)};
  }
  if (thread() % warp_size == 0) sums[owned] = sums[owned] + sum;
}

}  // namespace

void add_residual_products(const DesignChunk& chunk, Remainders lows, const DoubleDouble* w, Index slices,
                           DoubleDouble* sums, cudaStream_t stream) {
  const Index rows = chunk.values.rows;
  launch(input_remainders, grid_for(rows, chunk.input_count + chunk.targets()), plain_block, 0, stream, chunk, lows);
  if (const Index programs = chunk.factors.count - chunk.input_count; programs > 0) {
    launch(program_remainders, grid_for(rows, programs, 8), plain_block, 0, stream, chunk, lows);
  }
  launch(exact_terms, grid_for(rows, chunk.terms), plain_block, 0, stream, chunk, lows);
  launch(subtract_fit, grid_for(rows, chunk.targets(), 1), plain_block, 0, stream, chunk, lows, w);
  launch(add_products, blocks_for((chunk.terms + 1) * chunk.targets() * slices * warp_size), plain_block, 0, stream,
         chunk, lows, slices, sums);
}

}  // namespace gramian::backend::cuda
