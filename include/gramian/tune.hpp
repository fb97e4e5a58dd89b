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

/// `automatic` is accuracy for a classifier, and RMSE for a regression.
enum class Metric { automatic, accuracy, balanced_accuracy, f1, auc, rmse, mae, r_squared };

/// Every combination of the lists is tried. An empty list leaves that option as it is; if all are empty, a range is
/// chosen that suits the kind and the data.
struct Search {
  std::vector<double> cost = {};
  std::vector<double> gamma = {};
  std::vector<double> nu = {};
  std::vector<double> epsilon = {};
  std::vector<int> degree = {};
  std::vector<double> ridge = {};
  /// As Basis::parts.
  std::vector<std::string> basis = {};

  Metric metric = Metric::automatic;
  /// They are stratified by class, and drawn by the context's seed.
  Index folds = 5;
  /// If not empty, a number for each row. Rows with the same one stay in one fold.
  std::vector<double> groups = {};
  /// Each group is then a fold of its own, whatever `folds` says.
  bool groups_are_folds = false;
};

/// One combination.
struct Trial {
  /// By name, as on the command line: numbers, and the basis's text.
  std::map<std::string, std::variant<double, std::string>> options;
  /// The mean and the standard deviation of the folds' scores. They are NaN if a fold could not be fitted.
  double score = 0;
  double spread = 0;
  std::vector<double> fold_scores;
};

struct Tuning {
  /// The best options, fitted to all the rows.
  Model model;
  ModelOptions best_options;
  /// That fit's, with the search's warnings and its whole time.
  Summary summary;
  Metric metric;
  Index folds;
  /// In the order of Search's lists, the last varying fastest.
  std::vector<Trial> results;
  /// Its place among them. The first wins a tie.
  Index best;
};

GRAMIAN_API Tuning tune(Context& context, const ModelOptions& options, const Search& search, const Features& x,
                        const Targets& y, const Control& control = {});

}  // namespace gramian
