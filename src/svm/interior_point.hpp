#pragma once

#include "svm/dual_problem.hpp"

namespace gramian::detail {

// Solves problems whose K is ΦΦᵀ, where Φ is x through the basis, if there is one. Of a start it takes only the sums.
void solve_by_interior_point(const DualSetting& setting, const backend::BasisPlan* basis, const backend::Matrix& x,
                             const ProblemList& problems);

}  // namespace gramian::detail
