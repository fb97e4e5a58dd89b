#pragma once

#include <functional>
#include <span>
#include <string>

#include "svm/dual_problem.hpp"

namespace gramian::detail {

// Solves problems 0, 1, ..., which have these sizes, in as few batches as the device's memory allows.
// `make` builds a problem when its batch is due, and `use` gets each, solved, in order.
void solve_duals(const DualSetting& setting, std::span<const Index> sizes,
                 const std::function<DualProblem(Index)>& make, const std::function<void(const DualProblem&)>& use);

// "stopped by max-seconds: KKT violation 0.02 > tol 0.001"
std::string describe_stop(Stop stop, double violation, double tol);

}  // namespace gramian::detail
