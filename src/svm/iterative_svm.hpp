// A linear Svc or Svr by the iterative engine, which solves the primal problem and gives back its dual too.
#pragma once

#include "engines/feature_space.hpp"
#include "engines/iterative/terms.hpp"
#include "svm/formulation.hpp"

namespace gramian::detail {

class IterativeSvm {
 public:
  // It borrows all three. Needs: a space that streams its rows, and that leaves sparse ones unscaled.
  IterativeSvm(Training& training, const FeatureSpace& space, const SvmOptions& options);

  // As Formulation::read gives it, with f at the rows `held_out`. Its plane is in the space's terms.
  [[nodiscard]] OutputFit solve(const Examples& examples, std::span<const Index> held_out, Index output) const;

 private:
  [[nodiscard]] std::vector<double> scores(const Terms& terms, const std::vector<double>& plane) const;

  const Training& training_;
  const FeatureSpace& space_;
  const SvmOptions& options_;
  TermSource source_;
};

}  // namespace gramian::detail
