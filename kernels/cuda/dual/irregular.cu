// Kernel values of sparse points, or from a table. Each is a thread's own work, since they share no tile of loads.
#include "common/formulas.hpp"
#include "cuda/block.cuh"
#include "cuda/dual/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

// One point's coordinates. A dense point lists them all.
template <class T>
struct Coordinates {
  const T* values;
  const std::int32_t* positions;
  Index count;

  __device__ Coordinates(const PointRows<T>& points, Index i)
      : values(points.values + (points.starts != nullptr ? points.starts[i] : i * points.dimensions)),
        positions(points.starts != nullptr ? points.positions + points.starts[i] : nullptr),
        count(points.starts != nullptr ? points.starts[i + 1] - points.starts[i] : points.dimensions) {}
  [[nodiscard]] __device__ Index position(Index k) const {
    return k == count ? INT64_MAX : positions != nullptr ? positions[k] : k;
  }
};

// The dot product or the distance, by merging the two lists.
template <Metric metric, class T>
__device__ T merge(Coordinates<T> a, Coordinates<T> b) {
  T sum = 0;
  if (metric == Metric::dot && (a.positions == nullptr || b.positions == nullptr)) {
    const Coordinates<T> few = a.positions == nullptr ? b : a;
    const T* all = a.positions == nullptr ? a.values : b.values;
    for (Index k = 0; k < few.count; ++k) sum += few.values[k] * all[few.position(k)];
    return sum;
  }
  for (Index i = 0, j = 0; i < a.count || j < b.count;) {
    const Index left = a.position(i);
    const Index right = b.position(j);
    sum = scalar::add_coordinate<metric, T>(sum, left <= right ? a.values[i++] : 0, right <= left ? b.values[j++] : 0);
  }
  return sum;
}

template <KernelKind kind, class T>
__device__ T value_between(KernelFunction function, const PointRows<T>& rows, Index i, const PointRows<T>& columns,
                           Index j) {
  if (rows.is_table) return rows.values[(i * rows.dimensions) + j];
  const T sum = merge<metric_of(kind), T>({rows, i}, {columns, j});
  return scalar::kernel_value<kind>(function, sum, rows.half_norms[i] + columns.half_norms[j]);
}

// Mapping: a warp owns one target of a job, and a lane every 32nd source. blockIdx.y takes every gridDim.y-th job.
// Why: with one writer for each sum there are no atomics. Limited by the latency of scattered reads.
template <KernelKind kind, class T>
__global__ void irregular_sums(KernelFunction function, PointRows<T> targets, PointRows<T> sources, const SumJob* jobs,
                               Index job_count) {
  const Index i = grid_thread() / warp_size;
  for (Index k = blockIdx.y; k < job_count; k += gridDim.y) {
    const SumJob job = jobs[k];
    if (i >= job.target_count) continue;
    double sum = 0;
    for (Index j = thread() % warp_size; j < job.source_count; j += warp_size) {
      sum += job.weights[j] * value_between<kind>(function, targets, job.targets[i], sources, job.sources[j]);
    }
    sum = warp_reduce(sum, Sum{});
    if (thread() % warp_size == 0) job.sums[i] += sum;
  }
}

// Mapping: blockIdx.x is a live problem, blockIdx.y a row of its square, and a thread every blockDim.x-th column.
template <KernelKind kind, class T>
__global__ void irregular_squares(KernelFunction function, PointRows<T> points, BatchView batch, T* squares) {
  const Index problem = batch.live[blockIdx.x];
  const Index size = batch.set_sizes[problem];
  const Index i = blockIdx.y;
  const SetMember* set = batch.sets + (problem * batch.capacity);
  T* row = squares + (((static_cast<Index>(blockIdx.x) * batch.capacity) + i) * batch.capacity);
  for (Index j = thread(); j < size && i < size; j += threads()) {
    row[j] = value_between<kind>(function, points, set[i].point, points, set[j].point);
  }
}

// Mapping: a thread owns a row, and blockIdx.y every gridDim.y-th column.
template <KernelKind kind, class T>
__global__ void irregular_tile(KernelFunction function, Tile<T> tile) {
  const Index i = grid_thread();
  for (Index j = blockIdx.y; j < tile.column_count && i < tile.row_count; j += gridDim.y) {
    tile.values[(j * tile.stride) + i] = value_between<kind>(function, tile.rows, i, tile.columns, j);
  }
}

// Mapping: a block owns a point, and a thread every blockDim.x-th of its nonzeros.
template <class T>
__global__ void spread(PointRows<T> points, const Index* which, T gain, WrittenOut<T> out) {
  const Index j = blockIdx.x;
  const Coordinates<T> point(points, which[j]);
  for (Index k = thread(); k < point.count; k += threads()) {
    out.values[(point.positions[k] * out.capacity) + j] = gain * point.values[k];
  }
  if (thread() == 0) out.half_norms[j] = points.half_norms[which[j]];
}

// Mapping: a warp owns a target, and a lane every 32nd source: four at most.
// Why: for each of the target's nonzeros the warp reads adjacent words, and each sum has one order. Limited by memory.
template <KernelKind kind, class T>
__global__ void written_sums(KernelFunction function, PointRows<T> targets, WrittenOut<T> sources, SumJob job) {
  constexpr int share = most_written_out / warp_size;
  const Index i = grid_thread() / warp_size;
  if (i >= job.target_count) return;
  const int lane = thread() % warp_size;
  const Coordinates<T> target(targets, job.targets[i]);
  T dots[share] = {};
  for (Index k = 0; k < target.count; ++k) {
    const T* across = sources.values + (target.positions[k] * sources.capacity);
#pragma unroll
    for (int s = 0; s < share; ++s) {
      if (const int j = lane + (s * warp_size); j < job.source_count) dots[s] += target.values[k] * across[j];
    }
  }
  double sum = 0;
#pragma unroll
  for (int s = 0; s < share; ++s) {
    const int j = lane + (s * warp_size);
    if (j >= job.source_count) continue;
    const T half_norms = targets.half_norms[job.targets[i]] + sources.half_norms[j];
    sum += job.weights[j] * scalar::kernel_value<kind>(function, dots[s], half_norms);
  }
  sum = warp_reduce(sum, Sum{});
  if (lane == 0) job.sums[i] += sum;
}

}  // namespace

template <class T>
void add_written_sums(KernelFunction function, PointRows<T> targets, WrittenOut<T> sources, SumJob job,
                      cudaStream_t stream) {
  with_kind(function.kind, [&](auto kind) {
    if constexpr (!by_distance(decltype(kind)::value)) {
      launch(written_sums<decltype(kind)::value, T>, blocks_for(job.target_count * warp_size), plain_block, 0, stream,
             function, targets, sources, job);
    }
  });
}

template <class T>
void add_irregular_sums(KernelFunction function, PointRows<T> targets, PointRows<T> sources, const SumJob* jobs,
                        Index job_count, Index most_targets, cudaStream_t stream) {
  with_kind(function.kind, [&](auto kind) {
    launch(irregular_sums<decltype(kind)::value, T>, grid_for(most_targets * warp_size, job_count, 1), plain_block, 0,
           stream, function, targets, sources, jobs, job_count);
  });
}

template <class T>
void build_irregular_squares(KernelFunction function, PointRows<T> points, const BatchView& batch, Index live_count,
                             T* squares, cudaStream_t stream) {
  with_kind(function.kind, [&](auto kind) {
    launch(irregular_squares<decltype(kind)::value, T>, dim3(live_count, batch.capacity), 2 * warp_size, 0, stream,
           function, points, batch, squares);
  });
}

template <class T>
void fill_irregular_tile(KernelFunction function, Tile<T> tile, cudaStream_t stream) {
  with_kind(function.kind, [&](auto kind) {
    launch(irregular_tile<decltype(kind)::value, T>, grid_for(tile.row_count, tile.column_count), plain_block, 0,
           stream, function, tile);
  });
}

template <class T>
void spread_points(PointRows<T> points, const Index* which, Index count, T gain, WrittenOut<T> out,
                   cudaStream_t stream) {
  launch(spread<T>, static_cast<unsigned>(count), 2 * warp_size, 0, stream, points, which, gain, out);
}

template void add_irregular_sums(KernelFunction, PointRows<float>, PointRows<float>, const SumJob*, Index, Index,
                                 cudaStream_t);
template void add_irregular_sums(KernelFunction, PointRows<double>, PointRows<double>, const SumJob*, Index, Index,
                                 cudaStream_t);
template void build_irregular_squares(KernelFunction, PointRows<float>, const BatchView&, Index, float*, cudaStream_t);
template void build_irregular_squares(KernelFunction, PointRows<double>, const BatchView&, Index, double*,
                                      cudaStream_t);
template void fill_irregular_tile(KernelFunction, Tile<float>, cudaStream_t);
template void fill_irregular_tile(KernelFunction, Tile<double>, cudaStream_t);
template void spread_points(PointRows<float>, const Index*, Index, float, WrittenOut<float>, cudaStream_t);
template void spread_points(PointRows<double>, const Index*, Index, double, WrittenOut<double>, cudaStream_t);
template void add_written_sums(KernelFunction, PointRows<float>, WrittenOut<float>, SumJob, cudaStream_t);
template void add_written_sums(KernelFunction, PointRows<double>, WrittenOut<double>, SumJob, cudaStream_t);

}  // namespace gramian::backend::cuda
