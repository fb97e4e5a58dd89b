#include "engines/dual/active_set.hpp"

#include "common/rows.hpp"

namespace gramian::detail {

ActiveSet::ActiveSet(DualState& state) : state_(&state) {
  pack(is_shrunk() ? state.descent.shrunk_sets.back().active : first_numbers(state.size()));
}

backend::Variables ActiveSet::variables(double goal) {
  return {rows_, lower_, upper_, beta_, gradient_, goal, state_->problem.has_two_sums()};
}

void ActiveSet::pack(std::vector<Index> active) {
  active_ = std::move(active);
  rows_ = gather(state_->problem.rows, active_);
  lower_ = gather(state_->problem.lower, active_);
  upper_ = gather(state_->problem.upper, active_);
  beta_ = gather(state_->beta, active_);
  gradient_ = gather(state_->gradient, active_);
}

void ActiveSet::unpack() {
  for (Index k = 0; k < size(); ++k) {
    state_->beta[active_[k]] = beta_[k];
    state_->gradient[active_[k]] = gradient_[k];
  }
}

void ActiveSet::shrink() {
  const backend::Variables packed = variables(0);
  const backend::Sides extremes = packed.sides();
  ShrunkSet set;
  for (Index k = 0; k < size(); ++k)
    (is_shrinkable(packed[k], extremes) ? set.shrunk : set.active).push_back(active_[k]);
  if (set.shrunk.empty() || set.active.empty()) return;
  pack(set.active);
  set.beta = beta_;
  state_->descent.shrunk_sets.push_back(std::move(set));
}

// A shrunk variable's gradient lacks only the net change of each β since it was shrunk, however many steps made it.
void ActiveSet::request_reconstruction(backend::SumList& sums) {
  for (const ShrunkSet& set : state_->descent.shrunk_sets) {
    backend::SumList::Sum& sum = sums.add();
    sum.targets = gather(state_->problem.rows, set.shrunk);
    for (Index k = 0; k < std::ssize(set.active); ++k) {
      const double change = state_->beta[set.active[k]] - set.beta[k];
      if (change == 0) continue;
      sum.sources.push_back(state_->problem.rows[set.active[k]]);
      sum.weights.push_back(change);
    }
    reconstructions_.push_back(&sum);
  }
}

void ActiveSet::unshrink() {
  if (!is_shrunk()) return;
  for (auto next = reconstructions_.begin(); const ShrunkSet& set : state_->descent.shrunk_sets) {
    const std::vector<double>& missed = (*next++)->sums;
    for (Index k = 0; k < std::ssize(set.shrunk); ++k) state_->gradient[set.shrunk[k]] += missed[k];
  }
  state_->descent.shrunk_sets.clear();
  reconstructions_.clear();
  pack(first_numbers(state_->size()));
}

}  // namespace gramian::detail
