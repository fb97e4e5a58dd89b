// Parallel loops, on OpenMP's threads, that carry exceptions out to the caller. No result may depend on which thread
// runs a task, or on how many take part.
#pragma once

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <functional>

#include "common/portable.hpp"

namespace gramian {
namespace threading {

using Clock = std::chrono::steady_clock;

// Whether this thread is working in a loop that another thread started.
inline thread_local bool is_helper = false;

// Whether this is the thread that forked, in the child. OpenMP believes that it still has the parent's threads.
inline thread_local bool was_forked = false;
inline const int fork_handler = pthread_atfork(nullptr, nullptr, [] { was_forked = true; });

// A loop ends only when every thread has arrived. On a busy machine one of them may first have to wait for a core,
// which takes milliseconds, however short the loop. After such a wait, the calling thread works alone until this time.
inline thread_local Clock::time_point alone_until;

// How long to work alone, after a loop that took `lost` longer than one thread would have. These are judgements: an
// idle core wakes in well under the shortest stall, and the factor holds the stalls to a tenth of the time.
inline Clock::duration time_alone(Clock::duration lost) {
  constexpr std::chrono::microseconds shortest_stall{500};
  constexpr Clock::duration longest_time_alone = std::chrono::seconds{1};
  return lost < shortest_stall ? Clock::duration{} : std::min(10 * lost, longest_time_alone);
}

inline void on_each_thread(int threads, const std::function<void()>& work) {
#pragma omp parallel num_threads(threads)
  work();
}

inline void share_tasks(int threads, Index first, Index tasks, const std::function<void(Index)>& body,
                        std::atomic<bool>& failed) {
  std::atomic<Index> next = first;
  std::atomic<Clock::rep> working = 0;
  std::exception_ptr failure;
  const auto take_tasks = [&] {
    const Clock::time_point arrival = Clock::now();
    is_helper = omp_get_thread_num() != 0;
    try {
      for (Index task = next++; task < tasks && !failed; task = next++) body(task);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    is_helper = false;
    working += (Clock::now() - arrival).count();
  };
  const Clock::time_point start = Clock::now();
  if (was_forked) {
    // GNU OpenMP would wait for ever for the threads that it keeps. A nested region gets new ones.
    on_each_thread(1, [&] { on_each_thread(threads, std::cref(take_tasks)); });
  } else {
    on_each_thread(threads, std::cref(take_tasks));
  }
  const Clock::time_point end = Clock::now();
  alone_until = end + time_alone(end - start - Clock::duration(working.load()));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace threading

// Calls body(task) for every task, on up to `threads` threads, in no fixed order. Inside another parallel region it is
// serial. This form is for long tasks, which can watch `failed`: it is set when another throws.
template <class Body>
void parallel_for(int threads, Index tasks, const Body& body, std::atomic<bool>& failed) {
  if (threads > 1 && tasks > 1 && omp_in_parallel() == 0)
    return threading::share_tasks(threads, 0, tasks, std::cref(body), failed);
  for (Index task = 0; task < tasks; ++task) body(task);
}

// The same for tasks that may be short, which stay on the calling thread while the machine seems busy.
template <class Body>
void parallel_for(int threads, Index tasks, const Body& body) {
  const bool can_share = threads > 1 && omp_in_parallel() == 0;
  for (Index task = 0; task < tasks; ++task) {
    if (can_share && tasks - task > 1 && threading::Clock::now() >= threading::alone_until) {
      std::atomic<bool> failed = false;
      return threading::share_tasks(threads, task, tasks, std::cref(body), failed);
    }
    body(task);
  }
}

// Calls body(first, count) for each run of `grain` items.
template <class Body>
void parallel_runs(int threads, Index items, Index grain, const Body& body) {
  parallel_for(threads, ceil_div(items, grain),
               [&](Index run) { body(run * grain, std::min(grain, items - (run * grain))); });
}

// Whether this is the thread that called the library, which may itself be one of its host's OpenMP threads.
inline bool on_calling_thread() { return !threading::is_helper; }

// Rows of `columns` numbers that are worth a task, when little is done with each number.
inline Index rows_per_task(Index columns) { return ceil_div(Index{1} << 16, std::max<Index>(columns, 1)); }

}  // namespace gramian
