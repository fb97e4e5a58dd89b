// ΦᵀΦw = Φᵀy by Cholesky, refined from true residuals.
#pragma once

#include <gramian/context.hpp>
#include <variant>
#include <vector>

#include "backend.hpp"

namespace gramian::detail {

// All in the design's standardised units.
struct LinearSolution {
  std::vector<double> weights;
  double residual_squares = 0;
  // About the mean of the targets.
  double total_squares = 0;
  double condition = 0;
};

// A term that, to working precision, is a combination of the others.
struct DependentTerm {
  Index term;
};

// Needs: term 0 is the constant.
std::variant<LinearSolution, DependentTerm> solve_normal_equations(backend::Backend& device,
                                                                   const backend::Design& design,
                                                                   const Control& control);

}  // namespace gramian::detail
