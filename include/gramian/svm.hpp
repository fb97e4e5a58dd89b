// Support vector machines.
#pragma once

#include <gramian/basis.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <gramian/summary.hpp>
#include <optional>
#include <string>

namespace gramian {

/// The soft-margin classifier. With more than two classes it fits every pair, and they vote.
struct GRAMIAN_API Svc {
  Kernel kernel = Rbf{};
  /// C, the price of a unit of margin violation. A row's weight multiplies it.
  double cost = 1;
  /// The largest KKT violation allowed.
  double tol = 1e-3;
  /// Stops early, with a usable model and `converged` false.
  std::optional<double> max_seconds = {};
  /// The kernel compares the rows after these.
  Basis basis = {};
  Scale scale = Scale::none;

  /// Throws an OptionError if an option is wrong whatever the data. fit() calls it.
  void check() const;
};

struct GRAMIAN_API SvmSummary : Summary {
  /// The minimised dual, summed over the pairs of classes.
  double objective = 0;
  /// Distinct training rows.
  Index support_vectors = 0;
  /// The largest over the pairs, recomputed in float64.
  double kkt_violation = 0;
  /// (primal − dual) / primal
  double duality_gap = 0;
  /// Two-variable steps, over all the pairs.
  Index iterations = 0;
  /// 1 / ‖w‖, for two classes and ‖w‖² > 0.
  std::optional<double> margin;
  /// γ as a number, for the kernels that have one.
  std::optional<double> gamma;

  /// One line.
  [[nodiscard]] std::string brief() const;
};

GRAMIAN_API Fit<SvmSummary> fit(Context& context, const Svc& options, const Features& x, const Targets& y,
                                const Control& control = {});

}  // namespace gramian
