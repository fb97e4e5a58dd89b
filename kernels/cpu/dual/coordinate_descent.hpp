// Coordinate descent on one neighbourhood, by the rule in common/coordinate_descent.hpp.
#pragma once

#include <span>

#include "common/coordinate_descent.hpp"

namespace gramian::backend::cpu {

// k[i * stride + j] is K between variables i and j, and each row is padded to whole vectors. It moves the variables' β
// until no gradient is steeper than `goal`, and returns the number of steps.
Index descend_coordinates(const float* k, Index stride, std::span<Variable> variables, double goal);

}  // namespace gramian::backend::cpu
