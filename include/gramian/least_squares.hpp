// Least squares with basis functions: minimise the risk ‖Φw − y‖² / 2N.
#pragma once

#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/summary.hpp>
#include <string>

namespace gramian {

struct GRAMIAN_API LeastSquares {
  /// "linear", or "poly:D" for every monomial of total degree 1 to D. An intercept is added.
  std::string basis = "linear";

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

struct GRAMIAN_API LeastSquaresSummary : Summary {
  /// The residual sum of squares.
  double rss = 0;
  /// rss / 2N
  double risk = 0;
  /// NaN where the target is constant.
  double r_squared = 0;
  /// The intercept counts.
  Index rank = 0;
  /// An estimate of the 2-norm condition number of Φ as solved: inputs centred, columns of unit length.
  double condition = 0;

  /// One line.
  [[nodiscard]] std::string brief() const;
};

GRAMIAN_API Fit<LeastSquaresSummary> fit(Context& context, const LeastSquares& options, const Features& x,
                                         const Targets& y, const Control& control = {});

}  // namespace gramian
