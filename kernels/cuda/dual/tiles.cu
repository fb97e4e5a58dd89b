// Tiles of kernel values: fused, for any lists of points; or in steps, around a product by cuBLAS.
#include "common/formulas.hpp"
#include "cuda/block.cuh"
#include "cuda/dual/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

// A block of 16 × 16 threads computes 64 × 64 dot products, 16 coordinates at a time.
constexpr int side = 16;
constexpr int share = 4;
constexpr int tile_size = side * share;
constexpr int tile_threads = side * side;
constexpr int depth = 16;

// For each coordinate, the numbers that one thread needs of a side lie together: entry [k][i].of[a] is that of the
// side's point i + 16a. The padding puts the lanes that fill coordinates k and k + 4 on different banks.
template <class T>
struct TileShared {
  Four<T> rows[depth][side + 1];
  Four<T> columns[depth][side + 1];
};

// Four coordinates of a point from `first` on, with zeros past its end.
template <class T>
__device__ Four<T> load_four(const T* values, Index dimensions, Index point, Index first) {
  Four<T> four{};
  if (point < 0 || first >= dimensions) return four;
  const T* own = values + (point * dimensions) + first;
  if (dimensions % share == 0) return *reinterpret_cast<const Four<T>*>(own);
#pragma unroll
  for (int c = 0; c < share; ++c) {
    if (first + c < dimensions) four.of[c] = own[c];
  }
  return four;
}

// A thread's part of a tile: rows row(a) by columns column(b). A point of -1 lies outside, and counts as zeros.
template <class T>
struct TilePart {
  Index row_points[share];
  Index column_points[share];
  T dots[share][share];

  __device__ static int row(int a) { return (thread() / side) + (side * a); }
  __device__ static int column(int b) { return (thread() % side) + (side * b); }

  // A thread loads four coordinates of one point of each side, and its neighbour the next four, so that the two use a
  // whole sector of memory.
  template <Metric metric, class RowPoint, class ColumnPoint>
  __device__ void multiply(const PointRows<T>& points, const T* column_values, const RowPoint& row_point,
                           const ColumnPoint& column_point) {
    auto& shared = shared_memory<TileShared<T>>();
#pragma unroll
    for (int a = 0; a < share; ++a) {
      row_points[a] = row_point(row(a));
      column_points[a] = column_point(column(a));
#pragma unroll
      for (int b = 0; b < share; ++b) dots[a][b] = 0;
    }
    const int k = share * ((thread() % 2) + (thread() / (2 * tile_size) * 2));
    const int entry = thread() / 2 % tile_size / share;
    const int part = thread() / 2 % share;
    const Index loaded_row = row_point(entry + (side * part));
    const Index loaded_column = column_point(entry + (side * part));
    for (Index first = 0; first < points.dimensions; first += depth) {
      const Four<T> of_row = load_four(points.values, points.dimensions, loaded_row, first + k);
      const Four<T> of_column = load_four(column_values, points.dimensions, loaded_column, first + k);
#pragma unroll
      for (int c = 0; c < share; ++c) {
        shared.rows[k + c][entry].of[part] = of_row.of[c];
        shared.columns[k + c][entry].of[part] = of_column.of[c];
      }
      __syncthreads();
      accumulate<metric>(shared, static_cast<int>(smaller<Index>(points.dimensions - first, depth)));
      __syncthreads();
    }
  }

  template <Metric metric>
  __device__ void accumulate(const TileShared<T>& shared, int coordinates) {
#pragma unroll 1
    for (int first = 0; first < coordinates; first += share) {
#pragma unroll
      for (int c = 0; c < share; ++c) {
        const Four<T> rows = shared.rows[first + c][thread() / side];
        const Four<T> columns = shared.columns[first + c][thread() % side];
#pragma unroll
        for (int a = 0; a < share; ++a) {
#pragma unroll
          for (int b = 0; b < share; ++b)
            dots[a][b] = scalar::add_coordinate<metric>(dots[a][b], rows.of[a], columns.of[b]);
        }
      }
    }
  }

  [[nodiscard]] __device__ bool inside(int a, int b) const { return row_points[a] >= 0 && column_points[b] >= 0; }

  template <KernelKind kind>
  [[nodiscard]] __device__ T value(const KernelFunction& function, const PointRows<T>& rows,
                                   const PointRows<T>& columns, int a, int b) const {
    const T half_norms = rows.half_norms[row_points[a]] + columns.half_norms[column_points[b]];
    return scalar::kernel_value<kind>(function, dots[a][b], half_norms);
  }
};

__device__ Index point_at(const Index* list, Index count, Index place) {
  return place >= count ? -1 : list != nullptr ? list[place] : place;
}

// sums[i] += Σⱼ weights[j] · K(targets[i], sources[j]), for every job, with no tile stored.
//
// Mapping: a block owns 64 targets of one job, and walks its sources 64 at a time.
// Why: with one writer for each sum there are no atomics, so every run gives the same bits. The sums are in double,
// since their rounding stays in the gradient; only a thread's four products meet in T. Limited by arithmetic.
template <KernelKind kind, class T>
__global__ void __launch_bounds__(tile_threads, sizeof(T) == 4 ? 2 : 1)
    fused_sums(KernelFunction function, PointRows<T> targets, PointRows<T> sources, const SumJob* jobs,
               unsigned tiles_for_a_job) {
  const SumJob job = jobs[blockIdx.x / tiles_for_a_job];
  const Index first_target = static_cast<Index>(blockIdx.x % tiles_for_a_job) * tile_size;
  if (first_target >= job.target_count) return;
  TilePart<T> part;
  double sums[share] = {};
  for (Index first = 0; first < job.source_count; first += tile_size) {
    part.template multiply<metric_of(kind)>(
        targets, sources.values, [&](int i) { return point_at(job.targets, job.target_count, first_target + i); },
        [&](int j) { return point_at(job.sources, job.source_count, first + j); });
#pragma unroll
    for (int a = 0; a < share; ++a) {
      T sum = 0;
#pragma unroll
      for (int b = 0; b < share; ++b) {
        if (!part.inside(a, b)) continue;
        sum += static_cast<T>(job.weights[first + part.column(b)]) *
               part.template value<kind>(function, targets, sources, a, b);
      }
      sums[a] += sum;
    }
  }
#pragma unroll
  for (int a = 0; a < share; ++a) {
    const Index target = first_target + part.row(a);
    // A warp holds two adjacent rows. In a small job most warps have neither.
    if (target - (target % 2) >= job.target_count) return;
    const double sum = warp_reduce<side>(sums[a], Sum{});
    if (thread() % side == 0 && target < job.target_count) job.sums[target] += sum;
  }
}

// Each working set's square of K.
//
// Mapping: blockIdx.x is a live problem, and y and z a tile of its square.
template <KernelKind kind, class T>
__global__ void __launch_bounds__(tile_threads)
    fill_squares(KernelFunction function, PointRows<T> points, BatchView batch, T* squares) {
  const Index problem = batch.live[blockIdx.x];
  const int size = batch.set_sizes[problem];
  const int first_row = static_cast<int>(blockIdx.y) * tile_size;
  const int first_column = static_cast<int>(blockIdx.z) * tile_size;
  if (first_row >= size || first_column >= size) return;
  const SetMember* set = batch.sets + (problem * batch.capacity);
  const auto point = [&](int place) { return place < size ? set[place].point : -1; };
  TilePart<T> part;
  part.template multiply<metric_of(kind)>(
      points, points.values, [&](int i) { return point(first_row + i); },
      [&](int j) { return point(first_column + j); });

  T* square = squares + (static_cast<Index>(blockIdx.x) * batch.capacity * batch.capacity);
#pragma unroll
  for (int a = 0; a < share; ++a) {
#pragma unroll
    for (int b = 0; b < share; ++b) {
      const int place = ((first_row + part.row(a)) * batch.capacity) + first_column + part.column(b);
      if (part.inside(a, b)) square[place] = part.template value<kind>(function, points, points, a, b);
    }
  }
}

// Mapping: a warp owns a point, so that it reads adjacent words. The sum is in double.
template <class T>
__global__ void half_norms(PointRows<T> points, Index count) {
  const Index point = grid_thread() / warp_size;
  if (point >= count) return;
  double sum = 0;
  for (Index k = thread() % warp_size; k < points.dimensions; k += warp_size) {
    const double value = points.values[(point * points.dimensions) + k];
    sum += value * value;
  }
  sum = warp_reduce(sum, Sum{});
  if (thread() % warp_size == 0) points.half_norms[point] = static_cast<T>(sum / 2);
}

// What cuBLAS does for dot products, for distances.
//
// Mapping: a block owns 64 × 64 elements. The tile's rows are the part's columns, so that a warp writes adjacent words.
template <Metric metric, class T>
__global__ void __launch_bounds__(tile_threads) fill_distances(Tile<T> tile) {
  const Index row_tiles = ceil_div(tile.row_count, tile_size);
  const Index first_row = blockIdx.x % row_tiles * tile_size;
  const Index first_column = blockIdx.x / row_tiles * tile_size;
  TilePart<T> part;
  part.template multiply<metric>(
      tile.columns, tile.rows.values,
      [&](int j) { return first_column + j < tile.column_count ? first_column + j : -1; },
      [&](int i) { return first_row + i < tile.row_count ? first_row + i : -1; });
#pragma unroll
  for (int a = 0; a < share; ++a) {
#pragma unroll
    for (int b = 0; b < share; ++b) {
      if (part.inside(a, b)) tile.values[(part.row_points[a] * tile.stride) + part.column_points[b]] = part.dots[a][b];
    }
  }
}

// Mapping: a thread owns a row, and blockIdx.y every gridDim.y-th column. Limited by memory bandwidth.
template <KernelKind kind, class T>
__global__ void dots_to_values(KernelFunction function, Tile<T> tile) {
  const Index i = grid_thread();
  if (i >= tile.row_count) return;
  for (Index j = blockIdx.y; j < tile.column_count; j += gridDim.y) {
    T& value = tile.values[(j * tile.stride) + i];
    value = scalar::kernel_value<kind>(function, value, tile.rows.half_norms[i] + tile.columns.half_norms[j]);
  }
}

constexpr int sum_warps = 8;
struct SumShared {
  double parts[sum_warps][warp_size];
};

// An output's first entry at or after a point, by bisection.
__device__ Index first_entry(const TileWeights& weights, Index output, Index point) {
  Index low = weights.starts[output];
  for (Index high = weights.starts[output + 1]; low < high;) {
    const Index middle = (low + high) / 2;
    if (weights.points[middle] < point) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Weighted sums along the rows of a stored tile.
//
// Mapping: a block owns 32 rows of one output. A lane owns a row, and a warp every eighth weight.
// Why: the tile is contiguous in the rows, and splitting the weights keeps the GPU busy when the rows are few.
// Limited by memory bandwidth.
template <class T>
__global__ void tile_sums(const T* tile, Index rows, TileWeights weights, double* sums) {
  auto& shared = shared_memory<SumShared>();
  const int lane = thread() % warp_size;
  const int warp = thread() / warp_size;
  const Index output = blockIdx.x % weights.outputs;
  const Index i = (blockIdx.x / weights.outputs * warp_size) + lane;
  const bool listed = weights.starts != nullptr;
  const Index begin = listed ? first_entry(weights, output, weights.first) : 0;
  const Index end = listed ? first_entry(weights, output, weights.first + weights.count) : weights.count;
  double sum = 0;
  for (Index k = begin + warp; k < end && i < rows; k += sum_warps) {
    sum += weights.weights[k] * tile[((listed ? weights.points[k] - weights.first : k) * rows) + i];
  }
  shared.parts[warp][lane] = sum;
  __syncthreads();
  if (warp != 0 || i >= rows) return;
  for (int other = 1; other < sum_warps; ++other) sum += shared.parts[other][lane];
  sums[(i * weights.outputs) + output] += sum;
}

// The same for many outputs, as the pairs of many classes are.
//
// Mapping: a thread owns an output, and blockIdx.y a run of the rows.
// Why: such an output has few weights, or none in this tile, so the search for them must serve many rows.
template <class T>
__global__ void tile_sums_by_output(const T* tile, Index rows, TileWeights weights, double* sums) {
  const Index output = grid_thread();
  if (output >= weights.outputs) return;
  const Index begin = first_entry(weights, output, weights.first);
  const Index end = first_entry(weights, output, weights.first + weights.count);
  const Index run = ceil_div(rows, gridDim.y);
  for (Index i = blockIdx.y * run; i < smaller(rows, (blockIdx.y + 1) * run) && begin < end; ++i) {
    double sum = 0;
    for (Index k = begin; k < end; ++k)
      sum += weights.weights[k] * tile[((weights.points[k] - weights.first) * rows) + i];
    sums[(i * weights.outputs) + output] += sum;
  }
}

}  // namespace

template <class T>
void find_half_norms(PointRows<T> points, Index count, cudaStream_t stream) {
  launch(half_norms<T>, blocks_for(count * warp_size), plain_block, 0, stream, points, count);
}

template <class T>
void add_fused_sums(KernelFunction function, PointRows<T> targets, PointRows<T> sources, const SumJob* jobs,
                    Index job_count, Index most_targets, cudaStream_t stream) {
  const unsigned tiles = blocks_for(most_targets, tile_size);
  const Index at_once = INT32_MAX / tiles;
  for (Index first = 0; first < job_count; first += at_once) {
    const auto blocks = static_cast<unsigned>(smaller(at_once, job_count - first) * tiles);
    with_kind(function.kind, [&](auto kind) {
      launch(fused_sums<decltype(kind)::value, T>, blocks, tile_threads, sizeof(TileShared<T>), stream, function,
             targets, sources, jobs + first, tiles);
    });
  }
}

template <class T>
void build_squares(KernelFunction function, PointRows<T> points, const BatchView& batch, Index live_count, T* squares,
                   cudaStream_t stream) {
  const unsigned tiles = blocks_for(batch.capacity, tile_size);
  with_kind(function.kind, [&](auto kind) {
    launch(fill_squares<decltype(kind)::value, T>, dim3(live_count, tiles, tiles), tile_threads, sizeof(TileShared<T>),
           stream, function, points, batch, squares);
  });
}

template <class T>
void find_distances(Metric metric, Tile<T> tile, cudaStream_t stream) {
  launch(metric == Metric::blocks ? fill_distances<Metric::blocks, T> : fill_distances<Metric::squares, T>,
         blocks_for(tile.row_count, tile_size) * blocks_for(tile.column_count, tile_size), tile_threads,
         sizeof(TileShared<T>), stream, tile);
}

template <class T>
void apply_kernel(KernelFunction function, Tile<T> tile, cudaStream_t stream) {
  if (function.kind == KernelKind::linear) return;
  with_kind(function.kind, [&](auto kind) {
    launch(dots_to_values<decltype(kind)::value, T>, grid_for(tile.row_count, tile.column_count, 16), plain_block, 0,
           stream, function, tile);
  });
}

template <class T>
void add_tile_sums(const T* tile, Index rows, TileWeights weights, double* sums, cudaStream_t stream) {
  // That is 92 classes, of which each has about 11 points in a tile of 1,024. It is a judgement.
  constexpr Index many_outputs = 4096;
  if (weights.outputs >= many_outputs)
    return launch(tile_sums_by_output<T>, grid_for(weights.outputs, rows), plain_block, 0, stream, tile, rows, weights,
                  sums);
  launch(tile_sums<T>, static_cast<unsigned>(ceil_div(rows, warp_size) * weights.outputs), sum_warps * warp_size,
         sizeof(SumShared), stream, tile, rows, weights, sums);
}

template void find_half_norms(PointRows<float>, Index, cudaStream_t);
template void find_half_norms(PointRows<double>, Index, cudaStream_t);
template void add_fused_sums(KernelFunction, PointRows<float>, PointRows<float>, const SumJob*, Index, Index,
                             cudaStream_t);
template void add_fused_sums(KernelFunction, PointRows<double>, PointRows<double>, const SumJob*, Index, Index,
                             cudaStream_t);
template void build_squares(KernelFunction, PointRows<float>, const BatchView&, Index, float*, cudaStream_t);
template void build_squares(KernelFunction, PointRows<double>, const BatchView&, Index, double*, cudaStream_t);
template void find_distances(Metric, Tile<float>, cudaStream_t);
template void find_distances(Metric, Tile<double>, cudaStream_t);
template void apply_kernel(KernelFunction, Tile<float>, cudaStream_t);
template void apply_kernel(KernelFunction, Tile<double>, cudaStream_t);
template void add_tile_sums(const float*, Index, TileWeights, double*, cudaStream_t);
template void add_tile_sums(const double*, Index, TileWeights, double*, cudaStream_t);

}  // namespace gramian::backend::cuda
