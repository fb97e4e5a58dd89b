#pragma once

#include <memory>
#include <span>

#include "ranks/split_points.hpp"

namespace gramian::detail {

// A batch whose variables lie on the ranks that hold their points. Every rank passes the same whole problems. Their β
// and the gradients of other ranks' variables are sure to be current only after store().
// Needs: each problem's points ascending, by their rows too.
std::unique_ptr<backend::DualBatch> start_split_batch(SplitPoints& points, std::span<const backend::Variables> problems,
                                                      Index working_set, const backend::Watch& watch);

}  // namespace gramian::detail
