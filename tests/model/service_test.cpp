// RowPredictor's promises. This is a program of its own, since it replaces operator new and pthread_mutex_lock.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include <cstdlib>
#include <gramian/gramian.hpp>
#include <thread>

#include "support/samples.hpp"

namespace {

// Starting a thread allocates, so this counts that too.
thread_local long allocations_and_locks = 0;

// The allocation fails that finds the count at this.
thread_local long refused = -1;

void* counted_allocation(std::size_t bytes, std::size_t alignment) {
  if (allocations_and_locks++ == refused) throw std::bad_alloc();
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, alignof(std::max_align_t)), bytes) != 0) throw std::bad_alloc();
  return memory;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
void* operator new(std::size_t bytes) { return counted_allocation(bytes, 1); }
void* operator new(std::size_t bytes, std::align_val_t to) {
  return counted_allocation(bytes, static_cast<std::size_t>(to));
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*to*/) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*to*/) noexcept { std::free(memory); }

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  ++allocations_and_locks;
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"))(mutex);
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gramian::test {
namespace {

TEST(Service, ManyThreadsPredictRowsWithNoAllocationOrLock) {
  Context context("cpu");
  const Sample sample = blobs(300, 5, 4, 1);
  for (const Model& model :
       {fit(context, Svc{.probability = true}, sample.x(), sample.y).model,
        fit(context, Svc{.kernel = Linear{}}, sample.x(), sample.y).model,
        fit(context, Logistic{.ridge = 1}, sample.x(), sample.y).model,
        fit(context, LeastSquares{{"poly:2+spline:3+nystrom:9", {"exp(x1)"}}}, sample.x(), sample.y).model}) {
    const std::vector<double> expected = predict(context, model, sample.x());
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const long at_start = allocations_and_locks;
        RowPredictor predictor(model);
        const long when_ready = allocations_and_locks;
        double error = 0;
        for (Index i = 0; i < sample.rows; ++i) error += std::abs(predictor.predict(sample.row(i)) - expected[i]);
        EXPECT_EQ(allocations_and_locks, when_ready);
        EXPECT_GT(when_ready, at_start) << "the count must see into the library";
        EXPECT_LE(error, 1e-11);
      });
    }
  }
}

TEST(Service, TheContextWorksAfterAHostAllocationFails) {
  Context context("cpu", {.threads = 1, .memory = 1 << 26});
  const Sample sample = blobs(20, 2, 2, 1);
  const auto fit_both = [&] {
    return fit(context, Svc{}, sample.x(), sample.y).summary.objective +
           fit(context, LeastSquares{"poly:2"}, sample.x(), sample.y).summary.rss;
  };
  const long before = allocations_and_locks;
  const double expected = fit_both();
  long failures = 0;
  for (long k = 0, needed = allocations_and_locks - before; k < needed; ++k) {
    refused = allocations_and_locks + k;
    try {
      fit_both();
    } catch (const std::bad_alloc&) {
      ++failures;
    }
    refused = -1;
  }
  EXPECT_GT(failures, 100);
  EXPECT_EQ(fit_both(), expected);
}

}  // namespace
}  // namespace gramian::test
