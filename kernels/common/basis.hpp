// The plain data behind the basis functions. Their formula is in formulas-inl.hpp.
#pragma once

#include "common/portable.hpp"

namespace gramian::backend {

// Moves a column to about [-1, 1].
struct Affine {
  double shift = 0;
  double scale = 1;
};

GRAMIAN_SHARED double standardise(Affine map, double x) { return (x - map.shift) * map.scale; }

// BasisPlan's lists, in the memory of whoever evaluates them.
struct TermTable {
  const Index* starts;
  const Index* factors;
};

}  // namespace gramian::backend
