#pragma once

#include <memory>
#include <span>

#include "backend/backend.hpp"
#include "cpu/dual/shared_cache.hpp"

namespace gramian::backend::cpu {

// With `cache_slots` above 0, each problem caches up to that many kernel rows of its own. Otherwise the problems read
// them from `shared` or, if that is null, compute them each time.
template <class T>
std::unique_ptr<DeviceBatch> start_batch(const KernelMatrix<T>& matrix, std::span<const Variables> problems,
                                         Index working_set, Index cache_slots, SharedCache<T>* shared,
                                         const Watch& watch);

}  // namespace gramian::backend::cpu
