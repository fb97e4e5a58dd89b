#pragma once

#include <gramian/tune.hpp>
#include <span>
#include <vector>

namespace gramian::detail {

struct Truth {
  std::vector<double> y;
  std::vector<double> weights;
  // Ascending. The last is the positive one, of two.
  std::span<const double> classes;
};

// `answers` are predictions or, for AUC, decision values. It is NaN where the rows do not define the score.
double measure(Metric metric, const Truth& truth, std::span<const double> answers);

inline bool is_better(Metric metric, double a, double b) {
  return metric == Metric::rmse || metric == Metric::mae ? a < b : a > b;
}

}  // namespace gramian::detail
