// What fit() and tune() share: the decision functions to learn (the outputs, one for each pair of classes), the feature
// space, and the solver.
#pragma once

#include <string>

#include "engines/dual/dual_solver.hpp"
#include "svm/formulation.hpp"
#include "svm/outputs.hpp"

namespace gramian::detail {

class SvmTask {
 public:
  // It checks the data against the options, and chooses the solver. It borrows the data.
  SvmTask(Training& data, const SvmOptions& options);

  Training& training;
  const Outputs outputs;
  // Whether the iterative engine takes the place of `solver`.
  const bool iterates;
  FeatureSpace space;
  DualSolver solver{training, space};

  // Tells the solver that each output will bring this many problems at once.
  void expect_problems(Index for_an_output);
  // Throws an Error for a hard margin that does not separate its classes.
  void require_separation(Index output, const OutputFit& fit) const;

 private:
  Kind kind_;
};

// Whether the iterative engine is asked for, or suits these data best.
bool chooses_iteration(const Training& training, const SvmOptions& options, const Outputs& outputs);

StoppingRule stopping_rule(const SvmOptions& options);

// Says why a problem did not converge: "stopped by `max_seconds`: KKT violation 0.02 > tol 0.001".
std::string describe_stop(const OutputFit& fit, const SvmOptions& options);

// (primal − dual) / primal, from their difference and the minimised dual objective.
double relative_gap(double gap, double objective);

}  // namespace gramian::detail
