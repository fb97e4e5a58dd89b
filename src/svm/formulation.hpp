// Each kind of SVM as a DualProblem, and its answer read back.
#pragma once

#include "engines/dual/dual_problem.hpp"
#include "options/svm_options.hpp"

namespace gramian::detail {

// The rows of one problem, ascending.
struct Examples {
  std::vector<Index> rows;
  // The target or, for a class, −1 or 1.
  std::vector<double> y;
  // Positive.
  std::vector<double> weights;

  void leave_out(std::span<const Index> fold_of, Index fold);
};

// One output of a model: f(x) = intercept + Σ coefficients · K(row, x).
struct Solution {
  RowCoefficients dual;
  double intercept = 0;
  // The interior point's w, if it solved the problem.
  std::vector<double> plane;
  DualSummary summary = {};
  double gap = 0;
  Stop stop = Stop::converged;
  // f at the problem's held-out rows.
  std::vector<double> held_out = {};
  // f at its own, for a classifier that is to be calibrated.
  std::vector<double> fitted = {};

  static auto fields(auto& self) {
    return std::tie(self.dual.rows, self.dual.values, self.intercept, self.plane, self.summary, self.gap, self.stop,
                    self.held_out, self.fitted);
  }
};

// The problems are posed without the kernel's gain and with `gain` times the bounds, which has the same gradient, and
// `gain` times the β.
struct Formulation {
  const SvmOptions& settings;
  double gain;

  [[nodiscard]] Index variables(Index rows) const { return regresses(settings.kind) ? 2 * rows : rows; }
  [[nodiscard]] DualProblem pose(const Examples& examples) const;
  // Moves the start as near to another solution's coefficients as the constraints allow.
  void start_from(const RowCoefficients& earlier, DualProblem& problem) const;
  [[nodiscard]] Solution read(const DualProblem& problem) const;
};

}  // namespace gramian::detail
