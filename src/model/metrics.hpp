// The definition of each metric, for scores() and tune() alike.
#pragma once

#include <gramian/tune.hpp>
#include <span>
#include <vector>

namespace gramian::detail {

// The targets that answers are compared with.
struct Truth {
  std::vector<double> y;
  std::vector<double> weights;
  // The values of y that are classes, ascending. Of two, the second is the positive one.
  std::span<const double> classes = {};
};

// `answers` are predictions or, for AUC, decision values. It is NaN where the rows do not define the score.
double measure(Metric metric, const Truth& truth, std::span<const double> answers);

}  // namespace gramian::detail
