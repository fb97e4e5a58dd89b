// Rounds of coordinate descent on the active variables of one problem. A round chooses neighbourhoods, has the device
// descend on all of them at once, and updates the gradient where their steps reach.
#pragma once

#include <vector>

#include "engines/dual/locality/local_kernel.hpp"
#include "engines/dual/locality/multipliers.hpp"
#include "engines/dual/locality/neighbourhoods.hpp"

namespace gramian::detail {

// Some variables of a problem, in the order of their points in the tree.
struct PlacedVariables {
  std::vector<Index> positions;
  std::vector<Index> points;
};

class LocalDescent {
 public:
  // It copies the active variables from the state, and borrows the kernel and the multipliers.
  LocalDescent(LocalKernel& kernel, Multipliers& multipliers, const DualState& state, PlacedVariables active);
  // The boxes borrow the points.
  LocalDescent(const LocalDescent&) = delete;
  LocalDescent& operator=(const LocalDescent&) = delete;
  ~LocalDescent() = default;

  // That of the steepest variable, against the multipliers' levels. The KKT violation is at most twice as large.
  [[nodiscard]] double steepness() const { return steepness_of_all_; }

  struct Round {
    Index steps = 0;
    // Of the objective with the multipliers' terms.
    double decrease = 0;
  };
  // Works on the variables that are steeper than about `goal`. Changes in the gradient under `negligible` are skipped.
  Round run_round(double goal, double negligible, const backend::Watch& watch);

  // Writes the active variables' β to their positions.
  void store(std::vector<double>& beta) const;

 private:
  // The active variables that a round moves, ascending, with the β that their neighbourhoods gave them.
  using Moves = std::vector<std::pair<Index, double>>;

  Moves solve_neighbourhoods(double goal, Round& round, double& sweep, const backend::Watch& watch);
  // Adds `length` times the changes to the gradient, and measures every variable's steepness.
  void update_gradient(double length);
  [[nodiscard]] int side(const backend::Variable& v) const { return v.is_above(split_) ? 1 : 0; }

  LocalKernel& kernel_;
  Multipliers& multipliers_;
  bool split_;
  PlacedVariables active_;
  BoxTree boxes_;
  NeighbourhoodFinder finder_;
  std::vector<backend::Variable> variables_;
  // K times the round's steps.
  std::vector<double> changes_;

  std::vector<float> steepness_;
  // For each leaf, by its node: its steepest variable, and how many of its variables are free or violate.
  std::vector<Index> steepest_;
  std::vector<Index> movable_;
  double steepness_of_all_ = 0;
};

}  // namespace gramian::detail
