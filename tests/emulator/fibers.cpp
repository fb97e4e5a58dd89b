// Kernel launches. A block's threads are fibers. Each warp runs alone, as far as its next block barrier, and blocks,
// warps and lanes all go in a seeded, shuffled order: so a missing barrier gives a wrong answer.
#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <chrono>
#include <climits>
#include <deque>
#include <numeric>
#include <random>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "emulator.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names
uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;
// NOLINTEND(readability-identifier-naming)

namespace emulator {
namespace {

namespace context = boost::context;

constexpr unsigned warp_size = 32;

enum class At { barrier, shuffle, end };

// Lends the same stack to a thread in every launch.
struct LentStack {
  const Guarded* memory;
  // Staggered, or the tops of all the stacks would compete for one cache set.
  std::size_t stagger;

  [[nodiscard]] context::stack_context allocate() const {
    context::stack_context stack;
    stack.size = memory->size() - stagger;
    stack.sp = memory->data() + stack.size;
    return stack;
  }
  void deallocate(context::stack_context& /*stack*/) const {}
};

class Launch;
Launch* running = nullptr;
long most_steps = 0;

class Launch {
 public:
  Launch(unsigned threads, std::size_t shared, const std::function<void()>& kernel)
      : shared_(shared), threads_(threads), warp_order_(threads / warp_size), words_(threads / warp_size) {
    static std::deque<Guarded> stacks;
    std::iota(warp_order_.begin(), warp_order_.end(), 0);
    std::iota(lane_order_.begin(), lane_order_.end(), 0);
    for (unsigned t = 0; t < threads; ++t) {
      if (stacks.size() == t) stacks.emplace_back(64 << 10);
      const LentStack stack{&stacks[t], std::size_t{t % 16} * 256};
      threads_[t].fiber = context::fiber(std::allocator_arg, stack, [this, &kernel](context::fiber&& scheduler) {
        scheduler_ = std::move(scheduler);
        while (!finished_) {
          kernel();
          yield(At::end);
        }
        return std::move(scheduler_);
      });
    }
    running = this;
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  // Every fiber returns by itself, since destroying a suspended one would throw inside it.
  ~Launch() {
    finished_ = true;
    for (unsigned t = 0; t < threads_.size(); ++t) resume(t);
  }

  void run_block(std::minstd_rand& random) {
    shared_.poison();
    std::ranges::shuffle(lane_order_, random);
    for (Thread& thread : threads_) {
      thread.at = At::barrier;
      thread.shuffles = 0;
    }
    while (count(threads_, At::end) < threads_.size()) {
      if (count(threads_, At::end) > 0) fault("some threads of a block left while others wait at a barrier");
      std::ranges::shuffle(warp_order_, random);
      for (const unsigned warp : warp_order_) run_warp(warp);
    }
  }

  void yield(At reason) {
    threads_[threadIdx.x].at = reason;
    scheduler_ = std::move(scheduler_).resume();
  }

  // Two sets of words take turns, so that a lane can offer its next before the others have read the last.
  const unsigned long long* exchange(unsigned long long word) {
    auto& words = words_[threadIdx.x / warp_size][threads_[threadIdx.x].shuffles++ % 2];
    words[threadIdx.x % warp_size] = word;
    yield(At::shuffle);
    return words.data();
  }

  [[nodiscard]] const Guarded& shared() const { return shared_; }

 private:
  struct Thread {
    context::fiber fiber;
    At at = At::end;
    unsigned shuffles = 0;
  };

  static std::size_t count(std::span<const Thread> threads, At at) {
    return std::ranges::count(threads, at, &Thread::at);
  }

  void resume(unsigned t) {
    threadIdx = {t, 0, 0};
    threads_[t].fiber = std::move(threads_[t].fiber).resume();
  }

  void run_warp(unsigned warp) {
    const auto lanes = std::span(threads_).subspan(std::size_t{warp} * warp_size, warp_size);
    for (At waking = At::barrier;; waking = At::shuffle) {
      for (const unsigned lane : lane_order_) {
        if (lanes[lane].at == waking) resume((warp * warp_size) + lane);
      }
      const std::size_t shuffling = count(lanes, At::shuffle);
      if (shuffling == 0) return;
      if (shuffling < warp_size) fault("only some lanes of a warp reached a shuffle");
    }
  }

  Guarded shared_;
  std::vector<Thread> threads_;
  std::vector<unsigned> warp_order_;
  std::array<unsigned, warp_size> lane_order_{};
  std::vector<std::array<std::array<unsigned long long, warp_size>, 2>> words_;
  context::fiber scheduler_;
  bool finished_ = false;
};

void run_grid(dim3 grid, dim3 block, std::size_t shared, const std::function<void()>& kernel) {
  // It runs on from launch to launch, so a result that depends on the order fails to repeat.
  static std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded on purpose
  gridDim = grid;
  blockDim = block;
  std::vector<uint3> blocks;
  for (unsigned z = 0; z < grid.z; ++z) {
    for (unsigned y = 0; y < grid.y; ++y) {
      for (unsigned x = 0; x < grid.x; ++x) blocks.push_back({x, y, z});
    }
  }
  std::ranges::shuffle(blocks, random);
  Launch launch(block.x, shared, kernel);
  for (const uint3& index : blocks) {
    blockIdx = index;
    launch.run_block(random);
  }
  counts().steps_in_series += std::exchange(most_steps, 0);
}

}  // namespace

cudaError_t launch(dim3 grid, dim3 block, std::size_t shared, cudaStream_t stream, std::function<void()> kernel) {
  const auto guard = lock();
  const bool grid_fits =
      grid.x >= 1 && grid.x <= INT_MAX && grid.y >= 1 && grid.y <= 65535 && grid.z >= 1 && grid.z <= 65535;
  // Only blocks of one dimension and whole warps are emulated.
  const bool block_fits = block.x >= 1 && block.x <= 1024 && block.x % warp_size == 0 && block.y == 1 && block.z == 1;
  if (!grid_fits || !block_fits) return cudaErrorInvalidConfiguration;
  if (shared > 48 << 10) return cudaErrorInvalidValue;
  ++counts().launches;
  counts().device_waits_in_use = counts().device_waits;
  counts().most_blocks = std::max(counts().most_blocks, long{grid.x} * grid.y * grid.z);
  // The planted faults strike late enough for a GPU to seem usable.
  constexpr long fatal_launch = 20;
  if (counts().launches == fatal_launch && is_planted("sticky-error")) fault("a planted illegal address");
  if (counts().launches == fatal_launch && is_planted("hang")) std::this_thread::sleep_for(std::chrono::hours(1));
  enqueue(stream, [=, kernel = std::move(kernel)] { run_grid(grid, block, shared, kernel); });
  return cudaSuccess;
}

void* shared_memory(std::size_t bytes) {
  if (bytes > running->shared().size()) fault("a kernel uses more shared memory than its launch gave it");
  return running->shared().data();
}

void count_steps(long steps) { most_steps = std::max(most_steps, steps); }

void block_barrier() { running->yield(At::barrier); }

const unsigned long long* warp_exchange(unsigned mask, unsigned long long word) {
  if (mask != UINT_MAX) fault("only whole warps are emulated");
  return running->exchange(word);
}

}  // namespace emulator
