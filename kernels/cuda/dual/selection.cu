// The choice of working sets, by the rule in common/smo.hpp.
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

// One problem, as its block sees it. Every thread makes every call, and gets the same result.
class Selector {
 public:
  __device__ Selector(const BatchView& batch, Index problem)
      : batch_(batch),
        slice_(batch.problems[problem]),
        set_(batch.sets + (problem * batch.capacity)),
        member_(batch.member + slice_.first),
        shared_(shared_memory<SelectShared>()) {}

  __device__ Sides find_ends() {
    for (Index p = thread(); p < slice_.size; p += threads()) ends_.add(variable(p));
    offer(0, ends_.below);
    if (slice_.split) offer(1, ends_.above);
    __syncthreads();
    ends_.below = {shared_.rising[0].result(), shared_.falling[0].result()};
    if (slice_.split) ends_.above = {shared_.rising[1].result(), shared_.falling[1].result()};
    return ends_;
  }

  __device__ RoundReport measure(const Sides& ends) {
    ends_ = ends;
    Index shrinkable = 0;
    for (Index p = thread(); p < slice_.size; p += threads()) shrinkable += is_shrinkable(variable(p), ends_) ? 1 : 0;
    shared_.shrinkable.offer(shrinkable);
    __syncthreads();
    return {ends_.violation(), shared_.shrinkable.result()};
  }

  // Returns the size of the new set.
  __device__ int choose(int last_size, bool finished) {
    const int kept = keep(last_size, finished ? 0 : slice_.quota / 2);
    if (finished) return 0;
    int picked = 0;
    for (int pick = 0; pick < picks; ++pick) {
      const Index room = smaller<Index>(slice_.quota, slice_.size) - kept - picked;
      if (room > 0) picked += take(pick, bar_for(pick, static_cast<unsigned>(pick_quota(pick, room))), set_ + picked);
    }
    for (int t = thread(); t < picked + kept; t += threads()) {
      const Index place = t < picked ? set_[t].position : shared_.kept[t - picked];
      member_[place] = 0;
      set_[t] = {slice_.first_position + place, batch_.points[slice_.first + place], variable(place), 0};
    }
    return picked + kept;
  }

 private:
  __device__ void offer(int side, Extremes ends) {
    shared_.rising[side].offer(ends.rising);
    shared_.falling[side].offer(ends.falling);
  }

  [[nodiscard]] __device__ Variable variable(Index position) const {
    const Index v = slice_.first + position;
    return {batch_.beta[v], batch_.gradient[v], batch_.lower[v], batch_.upper[v]};
  }

  [[nodiscard]] __device__ std::uint64_t key(int pick, Index position) const {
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

  // Returns a bar such that exactly `quota` keys are at or under it, or all the keys if they are fewer. This is radix
  // selection: each pass counts the next digit of the keys that share the digits settled so far.
  __device__ std::uint64_t bar_for(int pick, unsigned quota) {
    std::uint64_t settled = 0;
    for (int shift = 64 - digit_bits;; shift -= digit_bits) {
      if (shift < position_bits && (slice_.size >> shift) == 0) continue;  // zero in every position
      count_digits(pick, settled, shift);
      int digit = 0;
      for (; digit < digits - 1 && shared_.histogram[digit] < quota; ++digit) quota -= shared_.histogram[digit];
      const bool takes_all_of_digit = shared_.histogram[digit] <= quota;
      __syncthreads();
      settled |= static_cast<std::uint64_t>(digit) << shift;
      if (takes_all_of_digit) return settled | ((std::uint64_t{1} << shift) - 1);
    }
  }

  // Counts do not depend on the order of the atomics. A thread adds runs, since most keys share their first digits.
  __device__ void count_digits(int pick, std::uint64_t settled, int shift) {
    for (int digit = thread(); digit < digits; digit += threads()) shared_.histogram[digit] = 0;
    __syncthreads();
    unsigned run_digit = 0;
    unsigned run = 0;
    for (Index p = thread(); p < slice_.size; p += threads()) {
      const std::uint64_t candidate = key(pick, p);
      const std::uint64_t digit = (candidate ^ settled) >> shift;
      if (candidate == no_key || digit >= digits) continue;
      if (digit != run_digit && run > 0) atomicAdd(&shared_.histogram[run_digit], run);
      run = digit != run_digit ? 1 : run + 1;
      run_digit = static_cast<unsigned>(digit);
    }
    if (run > 0) atomicAdd(&shared_.histogram[run_digit], run);
    __syncthreads();
  }

  // Lists the positions whose keys pass the bar. They arrive in any order, and leave sorted by key.
  __device__ int take(int pick, std::uint64_t bar, SetMember* out) {
    if (thread() == 0) shared_.key_count = 0;
    __syncthreads();
    for (Index p = thread(); p < slice_.size; p += threads()) {
      const std::uint64_t candidate = key(pick, p);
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
  Sides ends_{slice_.split};
};

// Measures each live problem's violation, and chooses its next working set.
//
// Mapping: a block owns a problem, and a thread every blockDim.x-th variable of it.
// Why: one launch serves the whole batch. A sort by Thrust would order all the variables, and allocate in each round.
// Limited by the bandwidth of one multiprocessor: some ten passes over a problem's variables.
__global__ void __launch_bounds__(most_threads) select_sets(BatchView batch, const Sides* ends) {
  const Index problem = batch.live[blockIdx.x];
  const int last_size = batch.set_sizes[problem];
  Selector selector(batch, problem);
  const RoundReport report = selector.measure(ends != nullptr ? ends[blockIdx.x] : selector.find_ends());
  const int size = selector.choose(last_size, report.violation <= batch.problems[problem].goal);
  if (thread() != 0) return;
  batch.set_sizes[problem] = size;
  batch.reports[blockIdx.x] = report;
}

// Mapping: as select_sets.
__global__ void __launch_bounds__(most_threads) measure_sets(BatchView batch, Sides* ends) {
  const Sides found = Selector(batch, batch.live[blockIdx.x]).find_ends();
  if (thread() == 0) ends[blockIdx.x] = found;
}

unsigned block_for(Index variables) {
  return static_cast<unsigned>(
      smaller<Index>(round_up(ceil_div(larger<Index>(variables, 1), 4), warp_size), most_threads));
}

}  // namespace

void select_working_sets(const BatchView& batch, const Sides* ends, Index live_count, Index most_variables,
                         cudaStream_t stream) {
  launch(select_sets, static_cast<unsigned>(live_count), block_for(most_variables), sizeof(SelectShared), stream, batch,
         ends);
}

void measure_ends(const BatchView& batch, Sides* ends, Index live_count, Index most_variables, cudaStream_t stream) {
  launch(measure_sets, static_cast<unsigned>(live_count), block_for(most_variables), sizeof(SelectShared), stream,
         batch, ends);
}

}  // namespace gramian::backend::cuda
