// The launchers of our CUDA kernels. Every pointer is to device memory, and every call only queues work.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/basis.hpp"
#include "common/column_sums.hpp"
#include "common/kernel_function.hpp"
#include "common/program.hpp"
#include "common/smo.hpp"
#include "common/softmax.hpp"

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

// ---- matrices.cu ----

// out gets the rows one after another.
void copy_rows(Strided in, Index rows, double* out, cudaStream_t stream);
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
// Null offsets are zeros.
void activate_columns(Activation activation, const double* offsets, Columns values, cudaStream_t stream);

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

// ---- packing.cu ----

// Dense and by rows, unless the last members say otherwise. Only irregular.cu reads those others.
template <class T>
struct PointRows {
  T* values;
  T* half_norms;
  Index dimensions;
  // Compressed sparse rows.
  const Index* starts = nullptr;
  const std::int32_t* positions = nullptr;
  // The values are the kernel matrix itself.
  bool is_table = false;

  [[nodiscard]] bool is_regular() const { return starts == nullptr && !is_table; }
  [[nodiscard]] PointRows from(Index first) const {
    if (starts != nullptr) return {values, half_norms + first, dimensions, starts + first, positions};
    return {values + (first * dimensions), half_norms + first, dimensions};
  }
};

template <class T>
void make_points(Strided raw, Index count, const double* shift, double scale, PointRows<T> out, cudaStream_t stream);
template <class T>
void gather_points(PointRows<T> points, const Index* which, Index count, PointRows<T> out, cudaStream_t stream);

// ---- tiles.cu ----

template <class T>
void find_half_norms(PointRows<T> points, Index count, cudaStream_t stream);

// backend::KernelSum, on the device.
struct SumJob {
  const Index* targets;
  Index target_count;
  const Index* sources;
  const double* weights;
  Index source_count;
  double* sums;
};

template <class T>
void add_fused_sums(KernelFunction function, PointRows<T> targets, PointRows<T> sources, const SumJob* jobs,
                    Index job_count, Index most_targets, cudaStream_t stream);

// Element (i, j) is values[j * stride + i], and stands for row i and column j.
template <class T>
struct Tile {
  PointRows<T> rows;
  Index row_count;
  PointRows<T> columns;
  Index column_count;
  T* values;
  Index stride;
};

// Each element becomes the distance between its row and its column.
template <class T>
void find_distances(Metric metric, Tile<T> tile, cudaStream_t stream);
// Each element turns from a dot product, or a distance, into a kernel value.
template <class T>
void apply_kernel(KernelFunction function, Tile<T> tile, cudaStream_t stream);

// backend::Expansion, on the device, for a tile of `count` columns that starts at point `first`.
// Without `starts` and `points`, it is one output, with a weight for each column.
struct TileWeights {
  const double* weights;
  Index count;
  Index first = 0;
  Index outputs = 1;
  const Index* starts = nullptr;
  const Index* points = nullptr;
};

// sums[i * outputs + o] += output o of the tile's row i.
template <class T>
void add_tile_sums(const T* tile, Index rows, TileWeights weights, double* sums, cudaStream_t stream);

// ---- A batch of dual problems: selection.cu, tiles.cu and block_smo.cu ----

struct ProblemSlice {
  Index first;
  Index size;
  double goal;
  bool split;
  // The most that a selection takes.
  int quota;
};

struct BatchView {
  // By problem.
  const ProblemSlice* problems;
  int* set_sizes;
  // By variable, problem after problem.
  const Index* points;
  const double* lower;
  const double* upper;
  double* beta;
  double* gradient;
  std::uint8_t* member;
  // `capacity` entries for each problem.
  int capacity;
  Index* sets;
  Index* step_points;
  double* steps;
  // By live problem.
  const Index* live;
  RoundReport* reports;
};

// `ends` is null, or has those that each live problem is to be judged against.
void select_working_sets(const BatchView& batch, const Sides* ends, Index live_count, Index most_variables,
                         cudaStream_t stream);
void measure_ends(const BatchView& batch, Sides* ends, Index live_count, Index most_variables, cudaStream_t stream);
// These lists have `capacity` entries for each live problem. The first gets the working sets, with their gradients.
void list_working_sets(const BatchView& batch, PlacedValue* gradients, int* sizes, Index live_count,
                       cudaStream_t stream);
// The second takes their place, with its β.
void replace_working_sets(const BatchView& batch, const PlacedValue* betas, const int* sizes, Index live_count,
                          cudaStream_t stream);
// `squares` has capacity × capacity entries for each live problem.
template <class T>
void build_squares(KernelFunction function, PointRows<T> points, const BatchView& batch, Index live_count, T* squares,
                   cudaStream_t stream);
template <class T>
void solve_squares(const BatchView& batch, Index live_count, const T* squares, cudaStream_t stream);

// ---- irregular.cu: the same for points that are not regular, a kernel value at a time ----

template <class T>
void add_irregular_sums(KernelFunction function, PointRows<T> targets, PointRows<T> sources, const SumJob* jobs,
                        Index job_count, Index most_targets, cudaStream_t stream);
template <class T>
void build_irregular_squares(KernelFunction function, PointRows<T> points, const BatchView& batch, Index live_count,
                             T* squares, cudaStream_t stream);
template <class T>
void fill_irregular_tile(KernelFunction function, Tile<T> tile, cudaStream_t stream);

// Writes the nonzeros of some sparse points into dense ones, or, with a gain of 0, takes them out again.
template <class T>
void spread_points(PointRows<T> points, const Index* which, Index count, T gain, PointRows<T> out, cudaStream_t stream);
// sums[i] += all[which[i]]
void add_chosen(const double* all, const Index* which, Index count, double* sums, cudaStream_t stream);

}  // namespace gramian::backend::cuda
