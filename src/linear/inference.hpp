// Standard errors, and the tests and intervals that follow from them.
#pragma once

#include <gramian/least_squares.hpp>
#include <span>
#include <string>
#include <vector>

#include "engines/gram/problem.hpp"

namespace gramian::detail {

// The standard errors of the user's coefficients, the intercept's first. `root` times its transpose is the covariance
// of the design's coefficients. It is rewritten for the terms as a model holds them.
std::vector<double> fold_and_find_errors(const LinearProblem& problem, Dense& root);

// Such a root by the estimator HC3, for one target with the coefficients `w`, in the design's units. Needs: the root of
// the problem's Factorisation.
Dense robust_root(const LinearProblem& problem, const Dense& root, Index target, std::span<const DoubleDouble> w,
                  bool precision_weights, std::vector<std::string>& warnings);

// One output's estimates, in the order of `errors`, by Student's t. With infinite `freedom`, that is the normal.
// `dependent_terms` are the Factorisation's.
std::vector<Estimate> estimates_of(const Model& model, Index output, std::span<const double> errors, double freedom,
                                   const ResolvedBasis& basis, std::span<const Index> dependent_terms);

}  // namespace gramian::detail
