// Exact kernel ridge regression: f(x) = Σ αᵢK(xᵢ,x), where (K + ridge / weights)α = y. It has no intercept.
#pragma once

#include <gramian/basis.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/summary.hpp>
#include <optional>
#include <string>

namespace gramian {

/// K is held whole, in 8N² bytes. For more rows, use LeastSquares with the basis nystrom:M.
struct GRAMIAN_API KernelRidge {
  Kernel kernel = Rbf{};
  double ridge = 1;
  /// The largest residual allowed in the system, as a share of the largest |y|.
  double tol = 1e-3;
  Basis basis = {};
  Scale scale = Scale::none;

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

struct GRAMIAN_API KernelRidgeSummary : Summary {
  /// The weighted sum of squared residuals.
  double rss = 0;
  /// About the target's mean. NaN where the target is constant.
  double r_squared = 0;
  /// What `tol` bounds, recomputed from the model.
  double kkt_violation = 0;
  /// γ as a number, for the kernels that have one.
  std::optional<double> gamma;

  /// One line.
  [[nodiscard]] std::string brief() const;
};

GRAMIAN_API Fit<KernelRidgeSummary> fit(Context& context, const KernelRidge& options, const Features& x,
                                        const Targets& y, const Control& control = {});

}  // namespace gramian
