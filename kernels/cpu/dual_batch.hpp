#pragma once

#include <memory>
#include <span>

#include "backend.hpp"
#include "cpu/shared_lines.hpp"

namespace gramian::backend::cpu {

// With `cache_slots` above 0, each problem stores up to that many lines of its kernel matrix. `shared` may be null.
template <class T>
std::unique_ptr<DualBatch> start_batch(const KernelMatrix<T>& matrix, std::span<const Variables> problems,
                                       Index working_set, Index cache_slots, SharedLines<T>* shared,
                                       const Watch& watch);

}  // namespace gramian::backend::cpu
