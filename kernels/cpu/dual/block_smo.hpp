// Second-order SMO on one working set.
#pragma once

#include <span>

#include "common/smo.hpp"

namespace gramian::backend::cpu {

// Moves the β of `variables` towards block_goal, and their gradients with it. It reports all but the violation and
// idle. `k` is their square of the kernel matrix. Needs: finite padding in each line, to a whole panel.
RoundReport solve_block(const float* k, Index stride, std::span<Variable> variables, double goal, bool split);
RoundReport solve_block(const double* k, Index stride, std::span<Variable> variables, double goal, bool split);

}  // namespace gramian::backend::cpu
