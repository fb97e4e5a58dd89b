// Shrinking. A problem without its idle variables is just a smaller problem, so the devices know nothing of this.
#pragma once

#include <deque>
#include <vector>

#include "engines/dual/dual_problem.hpp"

namespace gramian::detail {

// Kernel sums that own their lists, gathered from many problems for one call to the device.
class SumList {
 public:
  struct Sum {
    std::vector<Index> targets;
    std::vector<Index> sources;
    std::vector<double> weights;
    std::vector<double> sums;
  };

  Sum& add() { return sums_.emplace_back(); }
  // Kβ at some rows.
  void add(const std::vector<Index>& targets, const DualProblem& problem);
  // Each `sums` starts from zero.
  void run(backend::DualPoints& points, const backend::Watch& watch);

  auto begin() { return sums_.begin(); }
  auto end() { return sums_.end(); }

 private:
  std::deque<Sum> sums_;
};

// The variables of a problem that are still in play, packed together. The rest sleep, and their gradient goes stale.
class ActiveSet {
 public:
  explicit ActiveSet(DualProblem& problem);

  [[nodiscard]] DualProblem& problem() const { return *problem_; }
  [[nodiscard]] Index size() const { return std::ssize(awake_); }
  [[nodiscard]] bool has_sleepers() const { return !problem_->naps.empty(); }
  backend::Variables variables(double goal);

  // Brings the problem up to date with the packed variables. The calls below need that.
  void unpack();
  // Sets the idle variables aside.
  void shrink();

  // Waking takes two steps, so that the device can serve every problem at once in between.
  void request_catch_up(SumList& sums);
  // Afterwards the problem is whole and current, and every variable is awake.
  void wake();

 private:
  void pack(std::vector<Index> awake);

  DualProblem* problem_;
  // For each nap.
  std::vector<const SumList::Sum*> catch_ups_;
  std::vector<Index> awake_;
  std::vector<Index> rows_;
  std::vector<double> lower_;
  std::vector<double> upper_;
  std::vector<double> beta_;
  std::vector<double> gradient_;
};

template <class List>
auto gather(const List& values, std::span<const Index> positions) {
  std::vector<std::ranges::range_value_t<List>> picked(positions.size());
  for (Index k = 0; k < std::ssize(positions); ++k) picked[k] = values[positions[k]];
  return picked;
}

}  // namespace gramian::detail
