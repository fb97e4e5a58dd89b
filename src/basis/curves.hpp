// The families whose terms are curves in one operand each: chebyshev, legendre, spline and fourier.
#pragma once

#include <string>
#include <vector>

#include "basis/operand.hpp"

namespace gramian::detail {

// A function of the row that is not yet a program of the plan.
struct Curve {
  std::string name;
  std::vector<backend::Step> steps;
  // Its own absolute error in a row.
  double error = 0;
};

// A spline's curves sum to 1. A constant operand has none, and earns a warning.
std::vector<Curve> curves_of(Builder& builder, const Operand& operand, const Part& part);

// Those of every column, as terms.
void add_curves(Builder& builder, const Part& part);

}  // namespace gramian::detail
