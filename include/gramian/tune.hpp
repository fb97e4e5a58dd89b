// Choosing options by k-fold cross-validation. docs/tuning.md has the details.
#pragma once

#include <gramian/classifiers.hpp>
#include <gramian/kernel_ridge.hpp>
#include <gramian/least_squares.hpp>
#include <gramian/svm.hpp>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace gramian {

/// The options of any kind. The list may grow: a visitor needs a catch-all.
using ModelOptions =
    std::variant<LeastSquares, KernelRidge, Svc, NuSvc, HardMargin, Svr, NuSvr, OneClass, Logistic, Lda>;

/// Fits the kind of model that `options` holds, such as Tuning::best_options. The summary has only what every kind
/// reports; std::visit the options to get the kind's own.
template <class = void>
Fit<Summary> fit(Context& context, const ModelOptions& options, const Features& x, const Targets& y = {},
                 const Control& control = {}) {
  const auto fit_kind = [&](const auto& own) {
    auto fitted = gramian::fit(context, own, x, y, control);
    return Fit<Summary>{std::move(fitted.model), std::move(fitted.summary)};
  };
  return std::visit(fit_kind, options);
}

/// What a search goes by. Scores has the definitions.
enum class Metric {
  /// Accuracy for a classifier, and RMSE for a regression.
  automatic,
  /// The share of the rows whose class is predicted.
  accuracy,
  /// The mean of the classes' recalls.
  balanced_accuracy,
  /// The F1 score of the second of two classes, or the mean of those of more.
  f1,
  /// The area under the ROC curve, for two classes.
  auc,
  /// The root of the mean squared error.
  rmse,
  /// The mean absolute error.
  mae,
  /// The share of the targets' variance that is explained.
  r_squared,
  /// The mean of the classes' F1 scores, even where there are two.
  f1_macro
};

/// What tune() tries, and how it scores. Every combination of the lists is tried. An empty list leaves that option as
/// it is; if all are empty, a range is chosen that suits the kind and the data.
struct Search {
  /// Values of C.
  std::vector<double> cost = {};
  /// Values of γ, for the kernel that a basis approximates, or else the model's own, or else the width of a basis.
  std::vector<double> gamma = {};
  /// Values of ν.
  std::vector<double> nu = {};
  /// Values of ε.
  std::vector<double> epsilon = {};
  /// Values of a polynomial kernel's degree.
  std::vector<int> degree = {};
  /// Values of the ridge.
  std::vector<double> ridge = {};
  /// Values of Basis::parts.
  std::vector<std::string> basis = {};

  /// What the combinations are scored by.
  Metric metric = Metric::automatic;
  /// The number of folds. They are stratified by class, and drawn by the context's seed.
  Index folds = 5;
  /// If not empty, a number for each row. Rows with the same one stay in one fold.
  std::vector<double> groups = {};
  /// Each group is then a fold of its own, whatever `folds` says.
  bool groups_are_folds = false;
  /// Values of the lasso. In each fold, each fit goes on from that of the next larger one.
  std::vector<double> lasso = {};
};

/// One combination, and how it scored.
struct Trial {
  /// The values that were tried, by their names on the command line.
  std::map<std::string, std::variant<double, std::string>> options;
  /// The mean of the folds' scores or, where a fold is one row or lacks a class, the score of all their predictions
  /// together. It is NaN if a fold could not be fitted.
  double score = 0;
  /// The standard deviation of the folds' scores.
  double spread = 0;
  /// The score of each fold.
  std::vector<double> fold_scores;
};

/// What tune() returns.
struct Tuning {
  /// The model of the best options, fitted to all the rows.
  Model model;
  /// The options that scored best.
  ModelOptions best_options;
  /// The summary of that fit, with the search's warnings and its whole time.
  Summary summary;
  /// What the combinations are scored by.
  Metric metric = Metric::automatic;
  /// The number of folds.
  Index folds = 0;
  /// Every combination, in the order of Search's lists, the last varying fastest.
  std::vector<Trial> results;
  /// The place of the best among them. The first wins a tie.
  Index best = 0;
};

/// Scores each combination by cross-validation, and fits the best to all the rows. `options` gives the kind, and the
/// options that are not searched.
GRAMIAN_API Tuning tune(Context& context, const ModelOptions& options, const Search& search, const Features& x,
                        const Targets& y, const Control& control = {});

}  // namespace gramian
