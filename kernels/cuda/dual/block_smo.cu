// Second-order SMO on each working set.
#include "common/formulas.hpp"
#include "cuda/block.cuh"
#include "cuda/dual/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

constexpr int variables_for_a_thread = 4;
[[maybe_unused]] constexpr int most_threads = max_working_set / variables_for_a_thread;

// A number and a place in one word that orders as the number does, so that one reduction finds both.
// The place takes the last ten bits, which blurs differences under one part in 2^42. No candidate is 0.
__device__ std::uint64_t candidate(double value, int place) {
  const std::uint64_t bits = bits_of(value);
  const std::uint64_t ordered = (bits >> 63) != 0 ? ~bits : bits | (std::uint64_t{1} << 63);
  return (ordered | (max_working_set - 1)) - place;
}

__device__ int place_of(std::uint64_t winner) { return static_cast<int>(~winner & (max_working_set - 1)); }

struct SmoShared {
  double beta[max_working_set];
  double gradient[max_working_set];
  double lower[max_working_set];
  double upper[max_working_set];
  double diagonal[max_working_set];
  Reduction<std::uint64_t, Greatest> rising[2];
  Reduction<std::uint64_t, Greatest> falling[2];
  Reduction<std::uint64_t, Greatest> partner;
  Reduction<double, Sum> squared_steps;
  Reduction<double, Sum> decrease;
  Ranking ranking;

  __device__ Variable operator[](int t) const { return {beta[t], gradient[t], lower[t], upper[t]}; }

  [[nodiscard]] __device__ double curvature(int i, int j, double k_ij) const {
    return scalar::pair_curvature(diagonal[i], diagonal[j], k_ij, curvature_floor(diagonal[i]));
  }
};
static_assert(sizeof(SmoShared) <= 48 << 10);

// The worst violators of one side, in two halves with a barrier between them.
__device__ void offer_side(SmoShared& block, int size, bool split, int side) {
  std::uint64_t rising = 0;
  std::uint64_t falling = 0;
  for (int t = thread(); t < size; t += threads()) {
    if (block[t].is_above(split) != (side == 1)) continue;
    if (block[t].can_rise()) rising = larger(rising, candidate(-block.gradient[t], t));
    if (block[t].can_fall()) falling = larger(falling, candidate(block.gradient[t], t));
  }
  block.rising[side].offer(rising);
  block.falling[side].offer(falling);
}

struct Worst {
  int rising;
  double violation;
};

__device__ Worst worst_of_side(const SmoShared& block, int side) {
  const std::uint64_t rising = block.rising[side].result();
  const std::uint64_t falling = block.falling[side].result();
  if (rising == 0 || falling == 0) return {0, 0};
  return {place_of(rising), block.gradient[place_of(falling)] - block.gradient[place_of(rising)]};
}

// Returns the number of steps. A thread writes only the entries that it owns, and reads the others' only between a
// step's first barrier and its last.
template <class T>
__device__ Index take_steps(SmoShared& block, int size, const T* square, Index stride, double goal, bool split) {
  double enough = 0;
  Index steps = 0;
  for (; steps < block_iteration_limit(size); ++steps) {
    offer_side(block, size, split, 0);
    if (split) offer_side(block, size, split, 1);
    __syncthreads();
    const Worst below = worst_of_side(block, 0);
    const Worst above = split ? worst_of_side(block, 1) : below;
    const int i = above.violation > below.violation ? above.rising : below.rising;
    const double violation = larger(below.violation, above.violation);
    if (steps == 0) enough = block_goal(violation, goal);
    if (!(violation > enough)) break;

    const T* k_i = square + (i * stride);
    std::uint64_t best = 0;
    for (int t = thread(); t < size; t += threads()) {
      const double slope = block.gradient[t] - block.gradient[i];
      if (!block[t].can_fall() || !(slope > 0) || block[t].is_above(split) != block[i].is_above(split)) continue;
      best = larger(best, candidate(scalar::pair_gain(slope, block.curvature(i, t, k_i[t])), t));
    }
    block.partner.offer(best);
    __syncthreads();
    const int j = place_of(block.partner.result());
    const T* k_j = square + (j * stride);
    const PairStep step = pair_step(block[i], block[j], block.curvature(i, j, k_i[j]));
    __syncthreads();

    for (int t = thread(); t < size; t += threads()) {
      block.gradient[t] += step.length * (static_cast<double>(k_i[t]) - k_j[t]);
      if (t == i) block.beta[t] = step.risen;
      if (t == j) block.beta[t] = step.fallen;
    }
  }
  return steps;
}

// Solves each working set, stores its β, and lists the steps that are not zero for the gradient's update.
//
// Mapping: a block owns a live problem, and a thread every blockDim.x-th variable of its set: four at most.
// Why: a step is a chain of two reductions, so its time is latency, and fewer warps make them shorter. The rest of
// the GPU meanwhile serves the other problems. Needs: 41 KiB of shared memory.
template <class T>
__global__ void __launch_bounds__(most_threads, 1) solve_sets(BatchView batch, const T* squares) {
  auto& block = shared_memory<SmoShared>();
  const Index problem = batch.live[blockIdx.x];
  const int size = batch.set_sizes[problem];
  const ProblemSlice slice = batch.problems[problem];
  const Index stride = batch.capacity;
  SetMember* set = batch.sets + (problem * stride);
  const T* square = squares + (blockIdx.x * stride * stride);
  for (int t = thread(); t < size; t += threads()) {
    const Variable v = set[t].variable;
    block.beta[t] = v.beta;
    block.gradient[t] = v.gradient;
    block.lower[t] = v.lower;
    block.upper[t] = v.upper;
    block.diagonal[t] = square[(t * stride) + t];
  }
  const Index iterations = take_steps(block, size, square, stride, slice.goal, slice.split);

  int moved = 0;
  double squared_steps = 0;
  double decrease = 0;
  for (int first = 0; first < size; first += threads()) {
    const int t = first + thread();
    const double step = t < size ? block.beta[t] - set[t].variable.beta : 0;
    const int in_warp = block.ranking.offer(step != 0);
    __syncthreads();
    if (step != 0) {
      const Index place = (problem * stride) + moved + block.ranking.rank(in_warp);
      batch.step_points[place] = set[t].point;
      batch.steps[place] = step;
      set[t].step = step;
      set[t].variable.beta = block.beta[t];
      if (const Index own = slice.place_of(set[t].position); own >= 0) batch.beta[slice.first + own] = block.beta[t];
      squared_steps += step * step;
      decrease -= step * (block.gradient[t] + set[t].variable.gradient) / 2;
    }
    moved += block.ranking.total();
    __syncthreads();
  }
  block.squared_steps.offer(squared_steps);
  block.decrease.offer(decrease);
  __syncthreads();
  if (thread() != 0) return;
  RoundReport& report = batch.reports[blockIdx.x];
  report.iterations = iterations;
  report.moved = moved;
  report.decrease = block.decrease.result();
  report.squared_steps = block.squared_steps.result();
}

}  // namespace

template <class T>
void solve_squares(const BatchView& batch, Index live_count, const T* squares, cudaStream_t stream) {
  const auto block = static_cast<unsigned>(round_up(ceil_div(batch.capacity, variables_for_a_thread), warp_size));
  launch(solve_sets<T>, static_cast<unsigned>(live_count), block, sizeof(SmoShared), stream, batch, squares);
}

template void solve_squares(const BatchView&, Index, const float*, cudaStream_t);
template void solve_squares(const BatchView&, Index, const double*, cudaStream_t);

}  // namespace gramian::backend::cuda
