#pragma once

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/dual_setting.hpp"
#include "engines/dual/kernel_rows.hpp"

namespace gramian::detail {

// Solves a problem whose K is ΦΦᵀ, where Φ is the rows through their basis, if they have one. Of a start it takes only
// the sums. Each rank works on the variables of its own rows, and all end with the whole answer.
void solve_by_interior_point(const DualSetting& setting, const KernelRows& rows, DualProblem& problem);

}  // namespace gramian::detail
