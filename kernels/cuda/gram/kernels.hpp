// The launchers of the Gram engine's CUDA kernels. Every pointer is to device memory, and every call only queues work.
#pragma once

#include "common/basis.hpp"
#include "common/program.hpp"
#include "common/softmax.hpp"
#include "cuda/kernels.hpp"

namespace gramian::backend::cuda {

// ---- basis.cu and residuals.cu ----

// A chunk of a Design.
struct DesignChunk {
  Strided x;
  Strided called;
  Strided y;
  Strided given_weights;
  // The plan's, and then the targets.
  const Input* inputs;
  Index input_count;
  ProgramTable programs;
  TermTable table;
  Index terms;
  // Rows from values.rows up to this are zeros.
  Index padded;

  Columns factors;
  // [Φ Y]
  Columns values;
  double* weights;

  [[nodiscard]] GRAMIAN_SHARED Index targets() const { return values.count - terms; }
  // The number behind input k or, counting on from those, behind a target.
  [[nodiscard]] GRAMIAN_SHARED double raw(Index row, Index k) const {
    const Index column = inputs[k].column;
    if (k >= input_count) return y(row, column);
    return column < x.columns ? x(row, column) : called(row, column - x.columns);
  }
};

// All but the layers.
void build_design(const DesignChunk& chunk, cudaStream_t stream);

enum class RowFactor { plain, root, presence };
// `out` is laid out like `in`, and may be it.
void scale_rows(Columns in, const double* factors, RowFactor use, double* out, cudaStream_t stream);
void apply_softmax(SoftmaxColumns columns, Index rows, cudaStream_t stream);

// The low parts of a chunk's factors and values, laid out like them.
struct Remainders {
  Columns factors;
  Columns values;
};

// The targets become residuals, and each of the `slices` runs of `sums` takes in some rows' products.
void add_residual_products(const DesignChunk& chunk, Remainders lows, const DoubleDouble* w, Index slices,
                           DoubleDouble* sums, cudaStream_t stream);

}  // namespace gramian::backend::cuda
