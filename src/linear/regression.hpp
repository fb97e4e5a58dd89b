// From a least-squares problem to its model and its statistics, for fit() and the accumulator alike.
#pragma once

#include <gramian/least_squares.hpp>

#include "engines/gram/problem.hpp"

namespace gramian::detail {

struct TargetScale {
  // From the user's target to the design's.
  backend::Affine map;
  // What R² compares the residuals with, in the design's units.
  double total_squares = 0;
};

// It fills all of the summary but what Training::describe does, and the solver.
Fit<LeastSquaresSummary> regress(const LinearProblem& problem, const LeastSquares& options, Schema schema,
                                 std::span<const TargetScale> scales, std::vector<std::string>& warnings);

}  // namespace gramian::detail
