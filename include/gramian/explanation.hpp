// What a model makes of each column, and how well it ranks two classes. docs/scores.md has the details.
#pragma once

#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/model.hpp>
#include <gramian/predict.hpp>
#include <gramian/tune.hpp>
#include <span>
#include <vector>

namespace gramian {

/// What importance() returns.
struct Importance {
  /// What the rows were scored by.
  Metric metric = Metric::automatic;
  /// The score with no column shuffled.
  double score = 0;
  /// For each of Model::features(), how much worse the score is with that column shuffled.
  std::vector<double> falls;
};

/// Shuffles each column in turn, by the context's seed, and scores the model again. It takes dense rows, and copies
/// them. With many ranks, each makes the call with its own rows, which are shuffled among all.
GRAMIAN_API Importance importance(Context& context, const Model& model, const Features& x, const Targets& y,
                                  Metric metric = Metric::automatic, const Control& control = {});

/// What effect() returns.
struct Effect {
  /// The values that the column was given, ascending. For a category they are the codes of its levels.
  std::vector<double> at;
  /// A regression has a curve for each target. Two classes have one: the second's probability, or else f(x). More have
  /// one each: its probability, or else the share of the rows that get it. A curve has a point for each of `at`, with
  /// its confidence interval for least squares' first target and for logistic regression on two classes. Other
  /// intervals are NaN, as is a value where the model is not defined.
  std::vector<std::vector<Interval>> curves;
  /// Whether `at` holds dates, as days since 1970.
  bool are_dates = false;
};

/// The partial dependence on one feature: the model's mean output over a sample of the rows, as that column is set to
/// each of some values. A probability is that of the mean output. `level` is that of the intervals. With many ranks,
/// each makes the call with its own rows, and the sample is drawn from all.
GRAMIAN_API Effect effect(Context& context, const Model& model, const Features& x, Index feature, double level = 0.95,
                          const Control& control = {});

/// A point of the ROC curve.
struct RocPoint {
  /// The rows whose f(x) is this or more are taken for the second class.
  double threshold = 0;
  /// The share of the first class that is taken for the second.
  double false_positive_rate = 0;
  /// The share of the second class that is found.
  double true_positive_rate = 0;
};

/// For a model of two classes, the curve from (0, 0) to (1, 1), with a point for each distinct decision value. The area
/// under it is Scores::auc. It throws an Error unless the rows have both classes.
GRAMIAN_API std::vector<RocPoint> roc_curve(const Model& model, std::span<const double> decision_values,
                                            const Targets& y);

}  // namespace gramian
