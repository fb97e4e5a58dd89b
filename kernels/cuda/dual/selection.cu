// The choice of working sets, by the rule in common/smo.hpp.
//
// One block chooses a problem's set, in some ten passes over its candidates. For a small problem those are all the
// variables. For a large one, many blocks first narrow them down, in three passes:
//
// 1. They find the extremes of the gradient.
// 2. Each thread finds the least key among its variables. The q-th least of those keys is a bar with at least q keys at
//    or under it, and as a rule few more. There is one bar for the variables that can rise, and one for those that can
//    fall.
// 3. They list the variables that pass either bar. A set of q has no other new members, so the choice is the same.
#include "cuda/block.cuh"
#include "cuda/dual/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

constexpr int most_threads = 1024;
constexpr int digit_bits = 8;
constexpr int digits = 1 << digit_bits;

struct SelectShared {
  std::uint64_t keys[max_working_set];
  Index kept[max_working_set / 2];
  Reduction<double, Least> rising[2];
  Reduction<double, Greatest> falling[2];
  Reduction<Index, Sum> shrinkable;
  Ranking ranking;
  unsigned histogram[digits];
  int key_count;
};

// Counts the digit at `shift` of the keys that share the digits before it. Counts do not depend on the order of the
// atomics. A thread adds runs, since most keys share their first digits.
template <class Key>
__device__ void count_digits(Index count, const Key& key, std::uint64_t settled, int shift, unsigned* histogram) {
  for (int digit = thread(); digit < digits; digit += threads()) histogram[digit] = 0;
  __syncthreads();
  unsigned run_digit = 0;
  unsigned run = 0;
  for (Index k = thread(); k < count; k += threads()) {
    const std::uint64_t candidate = key(k);
    const std::uint64_t digit = (candidate ^ settled) >> shift;
    if (candidate == no_key || digit >= digits) continue;
    if (digit != run_digit && run > 0) atomicAdd(&histogram[run_digit], run);
    run = digit != run_digit ? 1 : run + 1;
    run_digit = static_cast<unsigned>(digit);
  }
  if (run > 0) atomicAdd(&histogram[run_digit], run);
  __syncthreads();
}

// Returns a bar such that exactly `quota` of key(0) to key(count − 1) are at or under it, or all if they are fewer.
// This is radix selection: each pass settles one more digit. The keys' positions are below `size`.
template <class Key>
__device__ std::uint64_t bar_for(Index count, const Key& key, Index size, unsigned quota) {
  unsigned* histogram = shared_memory<SelectShared>().histogram;
  std::uint64_t settled = 0;
  for (int shift = 64 - digit_bits;; shift -= digit_bits) {
    if (shift < position_bits && (size >> shift) == 0) continue;  // zero in every position
    count_digits(count, key, settled, shift, histogram);
    int digit = 0;
    for (; digit < digits - 1 && histogram[digit] < quota; ++digit) quota -= histogram[digit];
    const bool takes_all_of_digit = histogram[digit] <= quota;
    __syncthreads();
    settled |= static_cast<std::uint64_t>(digit) << shift;
    if (takes_all_of_digit) return settled | ((std::uint64_t{1} << shift) - 1);
  }
}

__device__ Variable variable_of(const BatchView& batch, const ProblemSlice& slice, Index position) {
  const Index v = slice.first + position;
  return {batch.beta[v], batch.gradient[v], batch.lower[v], batch.upper[v]};
}

// The extremes over what all the block's threads have found.
__device__ Sides join_ends(Sides own) {
  auto& shared = shared_memory<SelectShared>();
  shared.rising[0].offer(own.below.rising);
  shared.falling[0].offer(own.below.falling);
  if (own.split) {
    shared.rising[1].offer(own.above.rising);
    shared.falling[1].offer(own.above.falling);
  }
  __syncthreads();
  own.below = {shared.rising[0].result(), shared.falling[0].result()};
  if (own.split) own.above = {shared.rising[1].result(), shared.falling[1].result()};
  return own;
}

__device__ Index join_counts(Index own) {
  auto& shared = shared_memory<SelectShared>();
  shared.shrinkable.offer(own);
  __syncthreads();
  return shared.shrinkable.result();
}

// The passes over a problem share its variables among the threads of the blocks in blockIdx.y.
__device__ Index first_position() { return (static_cast<Index>(blockIdx.y) * threads()) + thread(); }
__device__ Index position_step() { return static_cast<Index>(gridDim.y) * threads(); }

__device__ Sides find_ends(const BatchView& batch, const ProblemSlice& slice) {
  Sides ends{slice.split};
  for (Index p = first_position(); p < slice.size; p += position_step()) ends.add(variable_of(batch, slice, p));
  return join_ends(ends);
}

// One problem, as the block that chooses its set sees it. Every thread makes every call, and gets the same result.
class Selector {
 public:
  // Null candidates are all the variables.
  __device__ Selector(const BatchView& batch, Index problem, const Sides& ends, const Index* candidates, Index count)
      : batch_(batch),
        slice_(batch.problems[problem]),
        set_(batch.sets + (problem * batch.capacity)),
        member_(batch.member + slice_.first),
        shared_(shared_memory<SelectShared>()),
        ends_(ends),
        candidates_(candidates),
        count_(count) {}

  // Returns the size of the new set.
  __device__ int choose(int last_size) {
    if (ends_.violation() <= slice_.goal) return 0;
    const int kept = keep(last_size, slice_.quota / 2);
    int picked = 0;
    for (int pick = 0; pick < picks; ++pick) {
      const Index room = smaller<Index>(slice_.quota, slice_.size) - kept - picked;
      if (room <= 0) continue;
      const auto quota = static_cast<unsigned>(pick_quota(pick, room));
      picked += take(pick, bar_for(count_, [&](Index k) { return key(pick, k); }, slice_.size, quota), set_ + picked);
    }
    for (int t = thread(); t < picked + kept; t += threads()) {
      const Index place = t < picked ? set_[t].position : shared_.kept[t - picked];
      member_[place] = 0;
      set_[t] = {slice_.first_position + place, batch_.points[slice_.first + place], variable(place), 0};
    }
    return picked + kept;
  }

 private:
  [[nodiscard]] __device__ Variable variable(Index position) const { return variable_of(batch_, slice_, position); }

  [[nodiscard]] __device__ std::uint64_t key(int pick, Index candidate) const {
    const Index position = candidates_ != nullptr ? candidates_[candidate] : candidate;
    return member_[position] != 0 ? no_key : pick_key(pick, variable(position), ends_, position);
  }

  // Lists the first `most` free variables of the last set in shared memory, and flags them as members.
  __device__ int keep(int last_size, int most) {
    int count = 0;
    for (int first = 0; first < last_size; first += threads()) {
      const Index position = first + thread() < last_size ? slice_.place_of(set_[first + thread()].position) : -1;
      const bool free = position >= 0 && variable(position).is_free();
      const int in_warp = shared_.ranking.offer(free);
      __syncthreads();
      const int place = count + shared_.ranking.rank(in_warp);
      if (free && place < most) {
        shared_.kept[place] = position;
        member_[position] = 1;
      }
      count += shared_.ranking.total();
      __syncthreads();
    }
    return smaller(count, most);
  }

  // Lists the positions whose keys pass the bar. They arrive in any order, and leave sorted by key.
  __device__ int take(int pick, std::uint64_t bar, SetMember* out) {
    if (thread() == 0) shared_.key_count = 0;
    __syncthreads();
    for (Index k = thread(); k < count_; k += threads()) {
      const std::uint64_t candidate = key(pick, k);
      if (candidate != no_key && candidate <= bar) shared_.keys[atomicAdd(&shared_.key_count, 1)] = candidate;
    }
    __syncthreads();
    const int count = shared_.key_count;
    for (int k = thread(); k < count; k += threads()) {
      int rank = 0;
      for (int other = 0; other < count; ++other) rank += shared_.keys[other] < shared_.keys[k] ? 1 : 0;
      out[rank].position = key_position(shared_.keys[k]);
      member_[out[rank].position] = 1;
    }
    __syncthreads();
    return count;
  }

  const BatchView& batch_;
  ProblemSlice slice_;
  SetMember* set_;
  std::uint8_t* member_;
  SelectShared& shared_;
  Sides ends_;
  const Index* candidates_;
  Index count_;
};

// The entry of this block's part, among those of all the live problems.
__device__ Index own_part() { return (static_cast<Index>(blockIdx.x) * gridDim.y) + blockIdx.y; }

// Mapping, here and in the next kernels: blockIdx.x is a live problem, and blockIdx.y a part of it, if it has parts.
// Limited by memory bandwidth.
__global__ void __launch_bounds__(most_threads) measure_parts(BatchView batch, Sides* ends) {
  const Sides found = find_ends(batch, batch.problems[batch.live[blockIdx.x]]);
  if (thread() == 0) ends[own_part()] = found;
}

// A thread owns a part.
__global__ void __launch_bounds__(Spread::threads) join_parts(Spread spread, Sides* ends) {
  const Sides* parts = spread.ends + (static_cast<Index>(blockIdx.x) * spread.parts);
  const Sides found = join_ends(parts[thread() < spread.parts ? thread() : 0]);
  if (thread() == 0) ends[blockIdx.x] = found;
}

__global__ void __launch_bounds__(Spread::threads) find_least_keys(BatchView batch, Spread spread, const Sides* all) {
  const ProblemSlice slice = batch.problems[batch.live[blockIdx.x]];
  const Sides ends = all[blockIdx.x];
  std::uint64_t rising = no_key;
  std::uint64_t falling = no_key;
  Index shrinkable = 0;
  for (Index p = first_position(); p < slice.size; p += position_step()) {
    const Variable v = variable_of(batch, slice, p);
    rising = smaller(rising, pick_key(0, v, ends, p));
    falling = smaller(falling, pick_key(1, v, ends, p));
    shrinkable += is_shrinkable(v, ends) ? 1 : 0;
  }
  std::uint64_t* keys = spread.least_keys + (2 * position_step() * blockIdx.x) + first_position();
  keys[0] = rising;
  keys[position_step()] = falling;
  shrinkable = join_counts(shrinkable);
  if (thread() == 0) spread.shrinkable[own_part()] = shrinkable;
}

// Here blockIdx.y is the pick: 0 for the variables that can rise, and 1 for those that can fall.
__global__ void __launch_bounds__(most_threads) find_bars(BatchView batch, Spread spread) {
  const ProblemSlice slice = batch.problems[batch.live[blockIdx.x]];
  const Index count = static_cast<Index>(spread.parts) * Spread::threads;
  const std::uint64_t* keys = spread.least_keys + (own_part() * count);
  const std::uint64_t bar = bar_for(count, [keys](Index k) { return keys[k]; }, slice.size, slice.quota);
  if (thread() != 0) return;
  spread.bars[own_part()] = bar;
  if (blockIdx.y == 0) spread.candidate_counts[blockIdx.x] = 0;
}

// The candidates arrive in any order, on which no choice depends.
__global__ void __launch_bounds__(Spread::threads) list_candidates(BatchView batch, Spread spread, const Sides* all) {
  const ProblemSlice slice = batch.problems[batch.live[blockIdx.x]];
  const Sides ends = all[blockIdx.x];
  const std::uint64_t* bars = spread.bars + (2 * static_cast<Index>(blockIdx.x));
  for (Index p = first_position(); p < slice.size; p += position_step()) {
    const Variable v = variable_of(batch, slice, p);
    if ((v.can_rise() && pick_key(0, v, ends, p) <= bars[0]) || (v.can_fall() && pick_key(1, v, ends, p) <= bars[1]))
      spread.candidates[slice.first + atomicAdd(&spread.candidate_counts[blockIdx.x], 1ULL)] = p;
  }
}

// Measures each live problem's violation, and chooses its next working set. Null ends are the problem's own.
//
// Mapping: a block owns a problem, and a thread every blockDim.x-th candidate of it.
// Why: one launch serves the whole batch. A sort by Thrust would order all the variables, and allocate in each round.
__global__ void __launch_bounds__(most_threads) select_sets(BatchView batch, Spread spread, const Sides* all) {
  const Index problem = batch.live[blockIdx.x];
  const ProblemSlice slice = batch.problems[problem];
  const int last_size = batch.set_sizes[problem];
  const Sides ends = all != nullptr ? all[blockIdx.x] : find_ends(batch, slice);
  const bool is_spread = spread.parts > 0;
  Index shrinkable = 0;
  for (Index k = thread(); k < (is_spread ? spread.parts : slice.size); k += threads()) {
    shrinkable += is_spread ? spread.shrinkable[(static_cast<Index>(blockIdx.x) * spread.parts) + k]
                            : static_cast<Index>(is_shrinkable(variable_of(batch, slice, k), ends));
  }
  shrinkable = join_counts(shrinkable);
  const Index count = is_spread ? static_cast<Index>(spread.candidate_counts[blockIdx.x]) : slice.size;
  const int size =
      Selector(batch, problem, ends, is_spread ? spread.candidates + slice.first : nullptr, count).choose(last_size);
  if (thread() != 0) return;
  batch.set_sizes[problem] = size;
  batch.reports[blockIdx.x] = {ends.violation(), shrinkable};
}

unsigned block_for(Index variables) {
  return static_cast<unsigned>(
      smaller<Index>(round_up(ceil_div(larger<Index>(variables, 1), 4), warp_size), most_threads));
}

}  // namespace

void measure_ends(const BatchView& batch, Spread spread, Sides* ends, Index live_count, Index most_variables,
                  cudaStream_t stream) {
  const auto problems = static_cast<unsigned>(live_count);
  constexpr std::size_t shared = sizeof(SelectShared);
  if (spread.parts == 0) return launch(measure_parts, problems, block_for(most_variables), shared, stream, batch, ends);
  launch(measure_parts, dim3(problems, spread.parts), Spread::threads, shared, stream, batch, spread.ends);
  launch(join_parts, problems, Spread::threads, shared, stream, spread, ends);
}

void select_working_sets(const BatchView& batch, Spread spread, Sides* ends, bool are_given, Index live_count,
                         Index most_variables, cudaStream_t stream) {
  const auto problems = static_cast<unsigned>(live_count);
  constexpr std::size_t shared = sizeof(SelectShared);
  if (spread.parts > 0) {
    const dim3 parts(problems, spread.parts);
    if (!are_given) measure_ends(batch, spread, ends, live_count, most_variables, stream);
    launch(find_least_keys, parts, Spread::threads, shared, stream, batch, spread, ends);
    launch(find_bars, dim3(problems, 2), most_threads, shared, stream, batch, spread);
    launch(list_candidates, parts, Spread::threads, 0, stream, batch, spread, ends);
  }
  launch(select_sets, problems, block_for(most_variables), shared, stream, batch, spread,
         are_given || spread.parts > 0 ? ends : nullptr);
}

}  // namespace gramian::backend::cuda
