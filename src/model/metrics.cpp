#include "model/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace gramian::detail {
namespace {

template <class Value>
double mean_of(const Truth& truth, const Value& value) {
  double sum = 0;
  double total = 0;
  for (Index i = 0; i < std::ssize(truth.y); ++i) {
    sum += truth.weights[i] * value(i);
    total += truth.weights[i];
  }
  return sum / total;
}

// The mean over the classes of recall or, with `f1`, of F1. Of two classes, F1 is the second's alone.
double by_class(const Truth& truth, std::span<const double> predictions, bool f1) {
  struct Counts {
    double found = 0;
    double actual = 0;
    double predicted = 0;
  };
  std::map<double, Counts> counts;
  for (Index i = 0; i < std::ssize(truth.y); ++i) {
    counts[truth.y[i]].actual += truth.weights[i];
    counts[predictions[i]].predicted += truth.weights[i];
    if (predictions[i] == truth.y[i]) counts[truth.y[i]].found += truth.weights[i];
  }
  double sum = 0;
  double classes = 0;
  for (const auto& [label, c] : counts) {
    if (f1 ? truth.classes.size() == 2 && label != truth.classes[1] : c.actual == 0) continue;
    sum += f1 ? 2 * c.found / (c.actual + c.predicted) : c.found / c.actual;
    ++classes;
  }
  return classes > 0 ? sum / classes : 0;
}

// The chance that a positive row outranks a negative one, a tie counting as half.
double area_under_curve(const Truth& truth, std::span<const double> decisions) {
  std::map<double, std::array<double, 2>> by_value;
  for (Index i = 0; i < std::ssize(decisions); ++i)
    by_value[decisions[i]][truth.y[i] == truth.classes[1] ? 1 : 0] += truth.weights[i];
  double negatives = 0;
  double positives = 0;
  double wins = 0;
  for (const auto& [value, weights] : by_value) {
    wins += weights[1] * (negatives + (weights[0] / 2));
    negatives += weights[0];
    positives += weights[1];
  }
  return wins / (positives * negatives);
}

}  // namespace

double measure(Metric metric, const Truth& truth, std::span<const double> answers) {
  const auto square = [&](Index i) { return std::pow(answers[i] - truth.y[i], 2); };
  switch (metric) {
    case Metric::balanced_accuracy: return by_class(truth, answers, false);
    case Metric::f1: return by_class(truth, answers, true);
    case Metric::auc: return area_under_curve(truth, answers);
    case Metric::rmse: return std::sqrt(mean_of(truth, square));
    case Metric::mae: return mean_of(truth, [&](Index i) { return std::abs(answers[i] - truth.y[i]); });
    case Metric::r_squared: {
      // Sums are taken about the first value, so that a constant target has no variance at all.
      const double mean = mean_of(truth, [&](Index i) { return truth.y[i] - truth.y[0]; });
      const double variance = mean_of(truth, [&](Index i) { return std::pow(truth.y[i] - truth.y[0] - mean, 2); });
      return variance > 0 ? 1 - (mean_of(truth, square) / variance) : NAN;
    }
    default: return mean_of(truth, [&](Index i) { return answers[i] == truth.y[i] ? 1.0 : 0.0; });
  }
}

}  // namespace gramian::detail
