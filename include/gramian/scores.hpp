// How well a model's answers match the targets, and where each row lies relative to an SVM's margin.
#pragma once

#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/model.hpp>
#include <limits>
#include <span>
#include <vector>

namespace gramian {

/// Every score of some predictions. One that does not suit the model, or that the rows do not define, is NaN.
struct Scores {
  /// The value of a score that is not defined.
  static constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

  /// The share of the rows whose class was predicted, from 0 to 1.
  double accuracy = undefined;
  /// The mean over the true classes of the share of each one's rows that was found.
  double balanced_accuracy = undefined;
  /// The F1 score of the second of two classes. With more classes it is the mean of theirs.
  double f1 = undefined;
  /// The area under the ROC curve. It takes two classes, and their decision values.
  double auc = undefined;
  /// The number of rows of each true class (a row here) that were given each class (a column here). If some labels are
  /// not the model's, one more row counts those. It is empty for a regression.
  std::vector<std::vector<Index>> confusion = {};

  /// The root of the mean squared error.
  double rmse = undefined;
  /// The mean absolute error.
  double mae = undefined;
  /// The share of the targets' variance that the predictions explain.
  double r_squared = undefined;
  /// The largest absolute error.
  double max_error = undefined;
  /// The first row that has that error, from 0.
  Index worst_row = 0;

  /// The mean of −ln(the probability of the true class), where a probability under 2⁻⁵² counts as that. It takes a
  /// model that has probabilities, and its decision values.
  double log_loss = undefined;
  /// The number of rows that were scored.
  Index rows = 0;
};

/// Compares what predict() returned with `y`, by the same definitions as tune(). The means use y's weights, and rows of
/// weight 0 are left out. Several targets are scored as one. `decision_values` are needed only for the AUC and
/// the log-loss.
GRAMIAN_API Scores scores(const Model& model, std::span<const double> predictions, const Targets& y,
                          std::span<const double> decision_values = {});

/// The position in Model::classes() of each row's label. A label that the model lacks has the position after the last.
GRAMIAN_API std::vector<Index> true_classes(const Model& model, const Targets& y);

/// The position in Model::classes() of each class that predict() returned.
GRAMIAN_API std::vector<Index> predicted_classes(const Model& model, std::span<const double> predictions);

/// Where a row lies relative to the margin of an SVM of two classes. Here y is −1 for the first class, and 1 for the
/// second.
enum class MarginClass {
  /// y·f(x) > 1.
  outside,
  /// y·f(x) = 1, to within the accuracy of the fit.
  on,
  /// 0 < y·f(x) < 1.
  inside,
  /// f(x) has the wrong sign, or the label is not one of the model's.
  misclassified
};

/// The margin class of each row, from its decision value. It throws an OptionError unless the model is an Svc, a NuSvc
/// or a HardMargin of two classes.
GRAMIAN_API std::vector<MarginClass> margin_classes(const Model& model, std::span<const double> decision_values,
                                                    const Targets& y);

/// Whether these could be the rows that an SVM was fitted to, in their order: each of Model::support_rows() then lies
/// on its coefficient's side, and no further out than the margin. It is false for the other kinds.
GRAMIAN_API bool could_be_training_rows(const Model& model, std::span<const double> decision_values, const Targets& y);

}  // namespace gramian
