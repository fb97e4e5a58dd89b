// OpenMP loops that carry exceptions out to the caller.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "common/portable.hpp"

namespace gramian {

// Calls body(task) for every task, on up to `threads` threads, in no fixed order. Inside another such loop it is
// serial. A long task can watch `failed`, which is set when another throws.
template <class Body>
void parallel_for(int threads, Index tasks, const Body& body, std::atomic<bool>& failed) {
  if (threads <= 1 || tasks <= 1 || omp_in_parallel() != 0) {
    for (Index task = 0; task < tasks; ++task) body(task);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Index task = 0; task < tasks; ++task) {
    try {
      if (!failed) body(task);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

template <class Body>
void parallel_for(int threads, Index tasks, const Body& body) {
  std::atomic<bool> failed = false;
  parallel_for(threads, tasks, body, failed);
}

// Calls body(first, count) for each run of `grain` items.
template <class Body>
void parallel_runs(int threads, Index items, Index grain, const Body& body) {
  parallel_for(threads, ceil_div(items, grain),
               [&](Index run) { body(run * grain, std::min(grain, items - (run * grain))); });
}

// For the body of a loop that is not inside another of ours.
inline bool on_calling_thread() { return omp_get_thread_num() == 0; }

// Rows of `columns` numbers that are worth a task, when little is done with each number.
inline Index rows_per_task(Index columns) { return ceil_div(Index{1} << 16, std::max<Index>(columns, 1)); }

}  // namespace gramian
