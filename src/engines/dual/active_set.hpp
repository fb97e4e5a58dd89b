// Shrinking, as in LIBSVM. A problem without its shrunk variables is just a smaller problem, so the devices know
// nothing of it.
#pragma once

#include <vector>

#include "backend/sum_list.hpp"
#include "engines/dual/dual_problem.hpp"

namespace gramian::detail {

// The variables of a problem that are not shrunk, packed together for a device to work on.
class ActiveSet {
 public:
  explicit ActiveSet(DualState& state);

  [[nodiscard]] DualState& state() const { return *state_; }
  [[nodiscard]] Index size() const { return std::ssize(active_); }
  [[nodiscard]] bool is_shrunk() const { return !state_->descent.shrunk_sets.empty(); }
  backend::Variables variables(double goal);

  // Copies the packed β and gradient back into the state. The calls below need that done first.
  void unpack();
  // Sets the shrinkable variables aside.
  void shrink();

  // Unshrinking takes two calls, so that the device can serve every problem at once in between. The first asks for the
  // sums that reconstruct the gradient of the shrunk variables. The second adds them, and makes every variable active.
  void request_reconstruction(backend::SumList& sums);
  void unshrink();

 private:
  void pack(std::vector<Index> active);

  DualState* state_;
  // There is one for each shrunk set.
  std::vector<const backend::SumList::Sum*> reconstructions_;
  std::vector<Index> active_;
  std::vector<Index> rows_;
  std::vector<double> lower_;
  std::vector<double> upper_;
  std::vector<double> beta_;
  std::vector<double> gradient_;
};

}  // namespace gramian::detail
