// Kernel ridge regression without its matrix: (K + ridge / weights)α = y, by conjugate gradients.
#pragma once

#include "common/kernel_system.hpp"
#include "engines/feature_space.hpp"
#include "engines/iterative/problem.hpp"

namespace gramian::detail {

// The rows of positive weight, of all the ranks.
struct KernelSystem {
  std::vector<Index> rows;
  std::vector<double> weights;
  std::vector<double> y;
  double ridge = 1;

  [[nodiscard]] double diagonal(Index i) const { return backend::ridge_diagonal(ridge, weights[i]); }
};

struct KernelSolution : Certificate {
  std::vector<double> alpha = {};
  // Kα
  std::vector<double> fitted = {};
  Index passes = 0;
  StopReason stop = StopReason::tolerance;

  [[nodiscard]] double residual(const KernelSystem& system, Index i) const {
    return system.y[i] - fitted[i] - (system.diagonal(i) * alpha[i]);
  }
};

[[noreturn]] void refuse_indefinite_kernel();

// A basis whose terms approximate the kernel, if there is a cheap one. `basis` and `scale` are those of the space.
std::optional<ResolvedBasis> approximate_kernel(Training& training, const FeatureSpace& space, const Basis& basis,
                                                Scale scale);

// Needs: a space whose rows are all on this rank.
KernelSolution solve_kernel_system(const Training& training, const FeatureSpace& space, const KernelSystem& system,
                                   std::optional<ResolvedBasis> approximation, const IterativeRule& rule);

}  // namespace gramian::detail
