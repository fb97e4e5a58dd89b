#pragma once

#include <memory>
#include <span>

#include "backend.hpp"

namespace gramian::backend::cpu {

std::unique_ptr<Points> make_points(const KernelPlan& plan, const MatrixView& x, std::span<const Index> rows,
                                    Precision precision, Resources resources, const Watch& watch);

}  // namespace gramian::backend::cpu
