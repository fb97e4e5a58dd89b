#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "ranks/row_split.hpp"

namespace gramian::detail {

// The ranks' devices as one, for the Gram engine. A pass that sums over rows sums over every rank's, and the algebra
// is the first rank's, so that all take the same branches whatever their hardware. The rest stays the rank's own.
// It borrows its arguments.
std::unique_ptr<backend::Backend> join_backends(backend::Backend& own, const RowSplit& split);

}  // namespace gramian::detail
