// Dual coordinate descent that keeps w (Hsieh et al. 2008), for a ridge and one output. A step reads one row, so on a
// CPU a sweep costs about one product, and gains what several steps of conjugate gradients would.
#pragma once

#include "engines/iterative/convergence.hpp"

namespace gramian::detail {

// It returns nothing if Newton's method is to go on, from the w that it leaves.
std::optional<StopReason> descend_by_rows(ConvergenceCheck& check);

}  // namespace gramian::detail
