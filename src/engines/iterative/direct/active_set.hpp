// An exact method for least squares under a lasso or a bound, where the problem is small enough to write out. It is
// Lawson and Hanson's, with a sign for each column (Osborne, Presnell and Turlach 2000). Terms that nearly depend on
// each other can stall the iterative methods, and do not slow this one.
#pragma once

#include "engines/iterative/problem.hpp"
#include "engines/iterative/terms.hpp"

namespace gramian::detail {

// What the method would cost, in multiplications.
struct ActiveSetCost {
  // The QR factorisation, which the device does at the speed of BLAS.
  double factoring;
  // The method's own steps, if each column that ends in use enters once.
  double stepping;
  bool has_room;

  // At 1, the longer of the two takes a second or so.
  [[nodiscard]] double slowness() const { return std::max(factoring / 3e10, stepping / 3e8); }
  // Whether it is worth trying once the iterative methods have got nowhere.
  [[nodiscard]] bool is_affordable() const { return has_room && slowness() <= 100; }
};
ActiveSetCost active_set_cost(const Terms& terms, const ElasticNet& penalty);

// For this rank's rows.
struct WeightedTargets {
  std::span<const double> y;
  std::span<const double> weights;
};

// The w that minimises Σ weight · (y − φᵀw)² / 2 and the penalty, on every rank. `start` may be empty.
std::vector<double> solve_by_active_set(const Terms& terms, WeightedTargets targets, const ElasticNet& penalty,
                                        const IterativeRule& rule, std::span<const double> start);

}  // namespace gramian::detail
