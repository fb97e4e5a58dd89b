// Classifiers that are linear in the basis and give probabilities, for two classes or many.
#pragma once

#include <gramian/basis.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/summary.hpp>
#include <optional>
#include <string>

namespace gramian {

/// Minimises Σ weightᵢ · log-lossᵢ + (ridge / 2)‖w‖². With many classes it is multinomial.
/// With no ridge, separable classes have no finite answer: `converged` is then false, and a warning says so.
struct GRAMIAN_API Logistic {
  Basis basis = {};
  Scale scale = Scale::none;
  bool intercept = true;
  double ridge = 0;
  /// Newton's method takes its last step when that would lower the loss by less than this, times the mean weight.
  double tol = 1e-10;
  /// Stops early, with a usable model and `converged` false.
  std::optional<double> max_seconds = {};

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

/// Linear discriminant analysis. The covariance is pooled over N − classes, and the priors are the classes' shares.
struct GRAMIAN_API Lda {
  Basis basis = {};
  Scale scale = Scale::none;
  /// Added to the diagonal of the scaled terms' scatter within the classes.
  double ridge = 0;

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

struct GRAMIAN_API ClassifierSummary : Summary {
  /// Of Φ. The intercept counts.
  Index rank = 0;
  /// Logistic regression's: the minimised sum, and Newton's steps.
  std::optional<double> objective;
  Index iterations = 0;

  /// One line.
  [[nodiscard]] std::string brief() const;
};

GRAMIAN_API Fit<ClassifierSummary> fit(Context& context, const Logistic& options, const Features& x, const Targets& y,
                                       const Control& control = {});
GRAMIAN_API Fit<ClassifierSummary> fit(Context& context, const Lda& options, const Features& x, const Targets& y,
                                       const Control& control = {});

}  // namespace gramian
