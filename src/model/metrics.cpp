#include "model/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "support/text.hpp"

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

// The mean over the classes of recall, or of F1. Of two classes, Metric::f1 is the second's alone.
double by_class(const Truth& truth, std::span<const double> predictions, Metric metric) {
  const bool f1 = metric != Metric::balanced_accuracy;
  const bool second_alone = metric == Metric::f1 && truth.classes.size() == 2;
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
    if (f1 ? second_alone && label != truth.classes[1] : c.actual == 0) continue;
    sum += f1 ? 2 * c.found / (c.actual + c.predicted) : c.found / c.actual;
    ++classes;
  }
  return classes > 0 ? sum / classes : 0;
}

// The chance that a positive row outranks a negative one, a tie counting as half.
double area_under_curve(const Truth& truth, std::span<const double> decisions) {
  const std::vector curve = roc_points(truth, decisions);
  double area = curve[0].false_positive_rate * curve[0].true_positive_rate;  // 0, or NaN if there is no curve
  for (std::size_t k = 1; k < curve.size(); ++k) {
    area += (curve[k].false_positive_rate - curve[k - 1].false_positive_rate) *
            (curve[k].true_positive_rate + curve[k - 1].true_positive_rate) / 2;
  }
  return std::min(area, 1.0);
}

}  // namespace

std::vector<RocPoint> roc_points(const Truth& truth, std::span<const double> decisions) {
  // Each row's decision value, and its weight, which is negative for the first class.
  std::vector<std::pair<double, double>> rows(decisions.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (std::isnan(decisions[i])) return {{NAN, NAN, NAN}};
    rows[i] = {decisions[i], truth.y[i] == truth.classes[1] ? truth.weights[i] : -truth.weights[i]};
  }
  std::ranges::sort(rows, std::greater{});
  std::vector<RocPoint> curve{{HUGE_VAL, 0, 0}};
  for (const auto& [value, weight] : rows) {
    const RocPoint last = curve.back();
    if (value != last.threshold) curve.push_back({value, last.false_positive_rate, last.true_positive_rate});
    (weight > 0 ? curve.back().true_positive_rate : curve.back().false_positive_rate) += std::abs(weight);
  }
  const RocPoint totals = curve.back();
  for (RocPoint& point : curve) {
    point.false_positive_rate /= totals.false_positive_rate;
    point.true_positive_rate /= totals.true_positive_rate;
  }
  return curve;
}

// The floor is scikit-learn's. It keeps one row that was ruled out from hiding all the others.
double log_loss(const Truth& truth, std::span<const double> chances) {
  return mean_of(truth,
                 [&](Index i) { return -std::log(std::max(chances[i], std::numeric_limits<double>::epsilon())); });
}

Metric suitable_metric(Metric metric, std::string_view kind, Index classes) {
  const bool regresses = classes == 0;
  if (metric == Metric::automatic) return regresses ? Metric::rmse : Metric::accuracy;
  if ((metric == Metric::rmse || metric == Metric::mae || metric == Metric::r_squared) != regresses) {
    fail<OptionError>("the metric for {} must be {}", kind,
                      regresses ? "RMSE, MAE or R²" : "accuracy, balanced accuracy, F1 or AUC");
  }
  if (metric == Metric::auc && classes != 2)
    fail("AUC takes two classes, and there are {}; try balanced accuracy", classes);
  return metric;
}

double measure(Metric metric, const Truth& truth, std::span<const double> answers) {
  const auto square = [&](Index i) { return std::pow(answers[i] - truth.y[i], 2); };
  switch (metric) {
    case Metric::balanced_accuracy:
    case Metric::f1:
    case Metric::f1_macro: return by_class(truth, answers, metric);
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
