// Exact kernel ridge regression: f(x) = Σ αᵢK(xᵢ,x), where (K + ridge / weights)α = y. It has no intercept.
#pragma once

#include <gramian/basis.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/least_squares.hpp>
#include <gramian/summary.hpp>
#include <optional>
#include <string>

namespace gramian {

/// Kernel ridge regression. It factors K, in 8N² bytes, if there is room, and otherwise iterates without holding it.
struct GRAMIAN_API KernelRidge {
  /// The function that compares two rows, after the scaling and the basis.
  Kernel kernel = Rbf{};
  /// What is added to the diagonal of K. A larger one gives a smoother function.
  double ridge = 1;
  /// The largest residual allowed in the system, as a share of the largest |y|.
  double tol = 1e-3;
  /// The terms that the model sees in place of the columns. By default they are the columns themselves.
  Basis basis = {};
  /// What is done to each numeric column before the basis.
  Scale scale = Scale::none;
  /// Solver::iterative never holds K, and any factorisation means Cholesky's.
  Solver solver = Solver::automatic;
  /// The iterative engine stops once the objective is shown to be within this share of the optimum. Giving it chooses
  /// that engine, whose own default is 1e-6.
  std::optional<double> gap = {};
  /// Stops the iterative engine after this long, with a usable model and `converged` false.
  std::optional<double> max_seconds = {};
  /// Stops the iterative engine after this many passes over the rows, with a usable model and `converged` false.
  std::optional<Index> max_iterations = {};

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

/// What the fit of kernel ridge regression reports.
struct GRAMIAN_API KernelRidgeSummary : Summary {
  /// The weighted sum of squared residuals.
  double rss = 0;
  /// R², about the target's mean. It is NaN where the target is constant.
  double r_squared = 0;
  /// What `tol` bounds, recomputed from the model.
  double kkt_violation = 0;
  /// γ as a number, for the kernels that have one.
  std::optional<double> gamma;

  /// The summary in one line, for a log.
  [[nodiscard]] std::string brief() const;
};

/// Fits kernel ridge regression to the rows `x` and their targets `y`.
GRAMIAN_API Fit<KernelRidgeSummary> fit(Context& context, const KernelRidge& options, const Features& x,
                                        const Targets& y, const Control& control = {});

}  // namespace gramian
