#pragma once

#include <string>

#include "svm/dual_problem.hpp"
#include "svm/kernel_rows.hpp"

namespace gramian::detail {

// Solves the problems by decomposition, in as few batches as the memory allows, or by the interior point if the rows
// stream. It refuses at once what has no room.
void solve_duals(const DualSetting& setting, const KernelRows& rows, const ProblemList& problems);

// "stopped by max-seconds: KKT violation 0.02 > tol 0.001"
std::string describe_stop(Stop stop, double violation, double tol);

}  // namespace gramian::detail
