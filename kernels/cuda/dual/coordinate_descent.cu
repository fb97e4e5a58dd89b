// Coordinate descent on each neighbourhood, by the rule in common/coordinate_descent.hpp.
#include "common/coordinate_descent.hpp"
#include "common/formulas.hpp"
#include "cuda/block.cuh"
#include "cuda/dual/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

constexpr int descent_threads = 128;
constexpr int variables_in_registers = max_neighbourhood / descent_threads;
constexpr std::uint64_t place_mask = max_neighbourhood - 1;

struct DescentShared {
  Reduction<std::uint64_t, Greatest> steepest;
  double step;
};

// Mapping: a block owns a neighbourhood, and each thread keeps four of its variables in registers. The block first
// copies its points to `packed`, a coordinate at a time, so that a warp reads adjacent words.
// Why: a step needs one row of K, which the threads compute as they go. So no block of K is stored, and a round can
// hold thousands of neighbourhoods. A step takes two barriers. Needs: a kernel that is by_distance(), and no
// neighbourhood above max_neighbourhood.
template <KernelKind kind>
__global__ void __launch_bounds__(descent_threads)
    descend_kernel(KernelFunction function, PointRows<float> points, NeighbourhoodsView all, float* packed) {
  auto& block = shared_memory<DescentShared>();
  const Index first = all.starts[blockIdx.x];
  const int size = static_cast<int>(all.starts[blockIdx.x + 1] - first);
  const Index dimensions = points.dimensions;
  float* columns = packed + (first * dimensions);
  Variable own[variables_in_registers];
#pragma unroll
  for (int v = 0; v < variables_in_registers; ++v) {
    const int t = thread() + (v * descent_threads);
    own[v] = t < size ? all.variables[first + t] : Variable{};
    for (Index k = 0; t < size && k < dimensions; ++k)
      columns[(k * size) + t] = points.values[(all.points[first + t] * dimensions) + k];
  }

  const std::uint64_t goal = bits_of(all.goals[blockIdx.x]) | place_mask;
  Index steps = 0;
  for (; steps < coordinate_step_limit(size); ++steps) {
    // Positive numbers order as their bits do. With a variable's place in the last bits, one maximum finds both.
    std::uint64_t best = 0;
#pragma unroll
    for (int v = 0; v < variables_in_registers; ++v) {
      const double steep = steepness(own[v]);
      if (steep > 0) best = larger(best, (bits_of(steep) & ~place_mask) | (thread() + (v * descent_threads)));
    }
    block.steepest.offer(best);
    __syncthreads();
    best = block.steepest.result();
    if (best <= goal) break;
    const int i = static_cast<int>(best & place_mask);
#pragma unroll
    for (int v = 0; v < variables_in_registers; ++v) {
      if (thread() + (v * descent_threads) != i) continue;
      const double moved = coordinate_step(own[v]);
      block.step = moved - own[v].beta;
      own[v].beta = moved;
    }
    __syncthreads();
#pragma unroll
    for (int v = 0; v < variables_in_registers; ++v) {
      const int t = thread() + (v * descent_threads);
      if (t >= size) continue;
      float distance = 0;
      for (Index k = 0; k < dimensions; ++k)
        distance = scalar::add_coordinate<metric_of(kind)>(distance, columns[(k * size) + t], columns[(k * size) + i]);
      own[v].gradient += block.step * scalar::kernel_value<kind>(function, distance, 0.0F);
    }
  }
#pragma unroll
  for (int v = 0; v < variables_in_registers; ++v) {
    const int t = thread() + (v * descent_threads);
    if (t < size) all.variables[first + t].beta = own[v].beta;
  }
  if (thread() == 0) all.steps[blockIdx.x] = steps;
}

}  // namespace

void descend_coordinates(KernelFunction function, PointRows<float> points, NeighbourhoodsView all, Index count,
                         float* packed, cudaStream_t stream) {
  const auto kernel = function.kind == KernelKind::laplacian ? descend_kernel<KernelKind::laplacian>
                                                             : descend_kernel<KernelKind::rbf_far>;
  launch(kernel, static_cast<unsigned>(count), descent_threads, sizeof(DescentShared), stream, function, points, all,
         packed);
}

}  // namespace gramian::backend::cuda
