#pragma once

#include <span>

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/dual_setting.hpp"
#include "engines/dual/kernel_rows.hpp"

namespace gramian::detail {

// Runs rounds on a batch of problems until each meets its goal, sinks into the rounding noise of `precision`, or
// gets a reason to stop. Every gradient is up to date afterwards, to that precision. Point p must be row p.
void descend(const DualSetting& setting, const KernelRows& rows, backend::DualPoints& points,
             backend::Precision precision, std::span<DualProblem* const> problems);

}  // namespace gramian::detail
