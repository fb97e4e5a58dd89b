// What a chunk adds to the sums of GramOperations' longer passes.
#pragma once

#include <span>

#include "cpu/gram/design_chunk.hpp"

namespace gramian::backend::cpu {

// The columns of work space that each takes.
inline Index residual_columns(const Design& design) { return design.plan.factor_count() + design.width() + 2; }
Index softmax_columns(const Design& design);

void add_residual_products(DesignChunk& chunk, std::span<const DoubleDouble> w, std::span<DoubleDouble> sums);
void add_softmax(DesignChunk& chunk, const Dense& w, SoftmaxSums& sums);

}  // namespace gramian::backend::cpu
