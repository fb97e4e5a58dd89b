// The levels of a formula's factor(), where they are not simply those of a category.
#pragma once

#include <vector>

#include "basis/curves.hpp"
#include "options/formula/formula.hpp"

namespace gramian::detail {

// An indicator for each value that the factor's argument takes or, for factor(x, N), for each of the N commonest and
// one for all the others. Every rank must call it.
std::vector<Curve> indicators_of(Builder& builder, const Variable& factor, const Source& source);

}  // namespace gramian::detail
