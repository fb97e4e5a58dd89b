// Classifiers that are linear in the basis and give probabilities, for two classes or many.
#pragma once

#include <gramian/basis.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/least_squares.hpp>
#include <gramian/summary.hpp>
#include <gramian/svm.hpp>
#include <optional>
#include <string>
#include <vector>

namespace gramian {

/// Logistic regression. It minimises Σ weightᵢ · log-lossᵢ + (ridge / 2)‖w‖². With many classes it is multinomial.
/// With no ridge, separable classes have no finite answer: `converged` is then false, and a warning says so.
struct GRAMIAN_API Logistic {
  /// The terms that the model sees in place of the columns. By default they are the columns themselves.
  Basis basis = {};
  /// What is done to each numeric column before the basis.
  Scale scale = Scale::none;
  /// Whether the model has a constant term.
  bool intercept = true;
  /// The penalty on the squared coefficients of the scaled terms. The intercept is free.
  double ridge = 0;
  /// Newton's method takes its last step when that would lower the loss by less than this, times the mean weight.
  double tol = 1e-10;
  /// Stops early, with a usable model and `converged` false.
  std::optional<double> max_seconds = {};
  /// The penalty on the absolute coefficients of the scaled terms, which makes some of them exactly 0.
  double lasso = 0;
  /// Solver::iterative chooses the iterative engine, and any factorisation chooses Newton's method on the Gram matrix.
  Solver solver = Solver::automatic;
  /// The iterative engine stops once the objective is shown to be within this share of the optimum. Giving it chooses
  /// that engine, whose own default is 1e-6.
  std::optional<double> gap = {};
  /// Stops the iterative engine after this many passes over the rows, with a usable model and `converged` false.
  std::optional<Index> max_iterations = {};
  /// An earlier model of the same terms, such as one with a larger penalty, from which the iterative engine goes on.
  std::optional<Model> start = {};
  /// Multiplies the weights of each class's rows.
  ClassWeights class_weights = {};

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

/// Linear discriminant analysis. The covariance is pooled over N − classes, and the priors are the classes' shares.
struct GRAMIAN_API Lda {
  /// The terms that the model sees in place of the columns. By default they are the columns themselves.
  Basis basis = {};
  /// What is done to each numeric column before the basis.
  Scale scale = Scale::none;
  /// Added to the diagonal of the scaled terms' scatter within the classes.
  double ridge = 0;

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

/// What the fit of logistic regression or of LDA reports.
struct GRAMIAN_API ClassifierSummary : Summary {
  /// The number of independent terms. The intercept counts.
  Index rank = 0;
  /// For logistic regression, the minimised sum.
  std::optional<double> objective;
  /// For logistic regression, the number of Newton steps.
  Index iterations = 0;
  /// One for each of Model::terms(), where Newton's method has converged on two classes. Otherwise it is empty.
  std::vector<Estimate> estimates = {};
  /// The constant term's, where there are `estimates` and the model has such a term.
  std::optional<Estimate> intercept = {};

  /// The summary in one line, for a log.
  [[nodiscard]] std::string brief() const;
};

/// Fits logistic regression to the rows `x` and their labels `y`.
GRAMIAN_API Fit<ClassifierSummary> fit(Context& context, const Logistic& options, const Features& x, const Targets& y,
                                       const Control& control = {});
/// Fits linear discriminants to the rows `x` and their labels `y`.
GRAMIAN_API Fit<ClassifierSummary> fit(Context& context, const Lda& options, const Features& x, const Targets& y,
                                       const Control& control = {});

}  // namespace gramian
