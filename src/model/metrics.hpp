// The definition of each metric, for scores() and tune() alike.
#pragma once

#include <gramian/explanation.hpp>
#include <gramian/tune.hpp>
#include <span>
#include <string_view>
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

// `chances` are the probabilities that were given to the true classes.
double log_loss(const Truth& truth, std::span<const double> chances);

// Its rates are NaN unless there are rows of both classes.
std::vector<RocPoint> roc_points(const Truth& truth, std::span<const double> decisions);

// The metric that is meant, for a `kind` of model with so many classes, or none. It refuses one that does not suit.
Metric suitable_metric(Metric metric, std::string_view kind, Index classes);

}  // namespace gramian::detail
