// Second-order SMO on one working set.
#pragma once

#include <span>

#include "common/smo.hpp"

namespace gramian::backend::cpu {

// Takes SMO steps on `variables` until they reach block_goal, and keeps their gradients up to date. The report lacks
// the violation and the shrinkable count. `k` is their block of the kernel matrix. Needs: each row of `k` padded to a
// whole panel with finite numbers.
RoundReport solve_block(const float* k, Index stride, std::span<Variable> variables, double goal, bool split);
RoundReport solve_block(const double* k, Index stride, std::span<Variable> variables, double goal, bool split);

}  // namespace gramian::backend::cpu
