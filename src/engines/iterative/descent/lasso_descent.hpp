// Coordinate descent on the lasso's quadratic model (Friedman et al. 2010), for one output. A step reads one column,
// and only the columns that are in use or are pulled on hard enough take part.
#pragma once

#include "engines/iterative/convergence.hpp"

namespace gramian::detail {

// It returns nothing if Newton's method is to go on, from the w that it leaves.
std::optional<StopReason> descend_by_columns(ConvergenceCheck& check);

}  // namespace gramian::detail
