// Views of device memory, and the launchers of the CUDA kernels that both engines use. Each engine's own are in its
// folder. Every pointer is to device memory, and every call only queues work.
#pragma once

#include <cuda_runtime_api.h>

#include "common/basis.hpp"
#include "common/column_sums.hpp"
#include "common/interior.hpp"

namespace gramian::backend::cuda {

// A MatrixView of device memory, or some of its rows.
struct Strided {
  const void* data = nullptr;
  bool is_float = false;
  Index columns = 0;
  Index row_stride = 0;
  Index column_stride = 1;
  const Index* rows = nullptr;

  GRAMIAN_SHARED double operator()(Index i, Index column) const {
    const Index at = ((rows == nullptr ? i : rows[i]) * row_stride) + (column * column_stride);
    return is_float ? static_cast<const float*>(data)[at] : static_cast<const double*>(data)[at];
  }
};

// Columns of doubles, `stride` apart.
struct Columns {
  double* data;
  Index rows;
  Index count;
  Index stride;

  [[nodiscard]] GRAMIAN_SHARED double& operator()(Index i, Index column) const { return data[(column * stride) + i]; }
  [[nodiscard]] Columns some(Index first, Index columns) const {
    return {data + (first * stride), rows, columns, stride};
  }
  [[nodiscard]] Strided view() const { return {data, false, count, 1, stride}; }
};

// ---- gathering.cu ----

// out gets the rows one after another.
void copy_rows(Strided in, Index rows, double* out, cudaStream_t stream);

// ---- matrices.cu ----

// Throws if the module holds no code that this GPU can run.
void try_a_kernel(cudaStream_t stream);
// out = slices[0] + slices[1] + ..., each a square, of which only the lower triangle is read.
void add_symmetric_slices(const double* slices, Index count, Index order, double* out, cudaStream_t stream);
void clear_below_diagonal(Columns square, cudaStream_t stream);
// A null diagonal is all ones.
void add_to_diagonal(Columns square, const double* diagonal, cudaStream_t stream);
// out[i] = ‖row i − centre‖². A null centre is the origin.
void find_squared_distances(Strided x, Index rows, const double* centre, double* out, cudaStream_t stream);
// sums[column] takes in these rows, each with the share weight · unit. `space` holds slices × columns sums.
void add_column_sums(Strided x, Strided weights, Index rows, const double* centre, double unit, ColumnSums* space,
                     Index slices, ColumnSums* sums, cudaStream_t stream);

// One sweep of the interior point, which leaves sweep_parts(rows) totals to be merged.
Index sweep_parts(Index rows);
void sweep_rows(const interior::Vectors& vectors, const interior::Sweep& sweep, interior::Totals* parts,
                cudaStream_t stream);

// ---- gram/basis.cu ----

// Null offsets are zeros.
void activate_columns(Activation activation, const double* offsets, Columns values, cudaStream_t stream);

}  // namespace gramian::backend::cuda
