// The method of multipliers (Hestenes 1969), which lets Σβ stray while the variables move one at a time.
//
// For each held sum, with its excess r over the wanted value, the descent minimises the objective − ρ · r + ½ · penalty
// · r². ρ then moves against r, until r is 0 and ρ is LIBSVM's ρ.
#pragma once

#include <array>

#include "engines/dual/dual_problem.hpp"

namespace gramian::detail {

// One number for each side of a problem. A problem that is not split uses only the first.
using PerSide = std::array<double, 2>;

class Multipliers {
 public:
  // Needs: a feasible state, with its gradient. `response` estimates how much Σβ rises for a unit rise of ρ.
  Multipliers(const DualState& start, double response);

  // The gradient at which a variable of each side has no reason to move.
  [[nodiscard]] PerSide levels() const;
  // The largest part of those levels that is due to the excess. It is about the error that restore_sums() leaves in
  // the gradient.
  [[nodiscard]] double pull() const;
  // What the penalty adds to the objective's second derivative along a step that changes the sums by so much.
  [[nodiscard]] double curvature(PerSide change) const;

  // Takes note of a round, which had in its blocks a share `sweep` of the variables that could move.
  void advance(PerSide change, double sweep);
  // For a round in which the penalty outweighed the objective's own curvature. The neighbourhoods do not see the
  // penalty, so their steps would keep overshooting.
  void soften(double sweep);
  // Moves β, as evenly as the bounds allow, until the sums are as they were at the start.
  void restore_sums(const DualProblem& problem, std::vector<double>& beta) const;
  void clear_excess() { excess_ = {}; }

 private:
  PerSide wanted_;
  PerSide rho_;
  PerSide penalty_;
  PerSide excess_ = {};
  // The penalties are adapted after each stretch of rounds, by how the excess went in it and in the one before.
  struct Stretch {
    PerSide largest_excess = {};
    std::array<bool, 2> changed_sign = {};
    double sweeps = 0;
  };
  Stretch stretch_;
  Stretch earlier_;
};

}  // namespace gramian::detail
