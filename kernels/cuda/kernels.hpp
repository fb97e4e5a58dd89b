// The launchers of our CUDA kernels. Every pointer is to device memory, and every call only queues work.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "common/basis.hpp"
#include "common/kernel_function.hpp"
#include "common/smo.hpp"

namespace gramian::backend::cuda {

// ---- basis.cu ----

// A chunk of [Φ y], by columns `stride` apart. Rows from `rows` to `stride` are zeros.
struct DesignChunk {
  const double* raw;   // the rows as they came: `inputs` numbers each and, if width is more, the target
  const Affine* maps;  // one for each of those numbers
  Index width;
  Index inputs;
  TermTable table;
  Index terms;
  Index rows;
  Index stride;
  double* standardised;  // work space: inputs × stride
  double* out;
};

void build_design(const DesignChunk& chunk, cudaStream_t stream);
// slices[0] += slices[1] + slices[2] + ..., where each has `size` numbers.
void add_slices(double* slices, Index count, Index size, cudaStream_t stream);

// ---- packing.cu ----

// Dense, by rows.
template <class T>
struct PointRows {
  T* values;
  T* half_norms;
  Index dimensions;

  [[nodiscard]] PointRows from(Index first) const {
    return {values + (first * dimensions), half_norms + first, dimensions};
  }
};

template <class T>
void make_points(const double* raw, Index count, const double* shift, double scale, PointRows<T> out,
                 cudaStream_t stream);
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
void add_fused_sums(KernelFunction function, PointRows<T> points, const SumJob* jobs, Index job_count,
                    Index most_targets, cudaStream_t stream);

// tile[j * rows + i] turns from the dot product of row i and column j into their kernel value.
template <class T>
void apply_kernel(KernelFunction function, T* tile, const T* row_norms, Index rows, const T* column_norms,
                  Index columns, cudaStream_t stream);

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

void select_working_sets(const BatchView& batch, Index live_count, Index most_variables, cudaStream_t stream);
// `squares` has capacity × capacity entries for each live problem.
template <class T>
void build_squares(KernelFunction function, PointRows<T> points, const BatchView& batch, Index live_count, T* squares,
                   cudaStream_t stream);
template <class T>
void solve_squares(const BatchView& batch, Index live_count, const T* squares, cudaStream_t stream);

}  // namespace gramian::backend::cuda
