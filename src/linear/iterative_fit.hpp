// Least squares and logistic regression by the iterative engine.
#pragma once

#include <gramian/classifiers.hpp>
#include <gramian/least_squares.hpp>

#include "training/training.hpp"

namespace gramian::detail {

// Whether the options ask for that engine, or leave the choice open and the Gram engine has no room.
bool iterates(Training& training, const LeastSquares& options);
bool iterates(Training& training, const Logistic& options);

Fit<LeastSquaresSummary> fit_iteratively(Training& training, const LeastSquares& options);
Fit<ClassifierSummary> fit_iteratively(Training& training, const Logistic& options);

}  // namespace gramian::detail
