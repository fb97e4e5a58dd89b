#pragma once

#include <memory>
#include <span>

#include "backend/backend.hpp"
#include "cpu/dual/shared_cache.hpp"

namespace gramian::backend::cpu {

// With `cache_slots` above 0, each problem stores up to that many lines of its kernel matrix. `shared` may be null.
template <class T>
std::unique_ptr<DualBatch> start_batch(const KernelMatrix<T>& matrix, std::span<const Variables> problems,
                                       Index working_set, Index cache_slots, SharedLines<T>* shared,
                                       const Watch& watch);

// The same for one rank's share of the problems.
template <class T>
std::unique_ptr<DualShare> start_share(const KernelMatrix<T>& matrix, std::span<const ProblemShare> problems,
                                       Index cache_slots, const Watch& watch);

// A restart would lose the cached lines, and updating an idle variable from them is nearly free.
template <class T>
double cost_of_restart(const KernelMatrix<T>& matrix, bool caches) {
  return caches ? HUGE_VAL : 3000.0 / static_cast<double>(matrix.dot_cost() + 16);
}

}  // namespace gramian::backend::cpu
