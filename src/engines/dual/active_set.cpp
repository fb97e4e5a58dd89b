#include "engines/dual/active_set.hpp"

#include "common/rows.hpp"

namespace gramian::detail {

void SumList::add(const std::vector<Index>& targets, const DualProblem& problem) {
  auto [rows, values] = targets.empty() ? RowCoefficients{} : problem.coefficients();
  sums_.push_back({targets, std::move(rows), std::move(values), {}});
}

void SumList::run(backend::DualPoints& points, const backend::Watch& watch) {
  std::vector<backend::KernelSum> jobs;
  for (Sum& sum : sums_) {
    sum.sums.assign(sum.targets.size(), 0);
    if (!sum.targets.empty() && !sum.sources.empty()) jobs.push_back({sum.targets, sum.sources, sum.weights, sum.sums});
  }
  if (!jobs.empty()) points.add_sums(jobs, watch);
}

ActiveSet::ActiveSet(DualProblem& problem) : problem_(&problem) {
  pack(has_sleepers() ? problem.naps.back().awake : first_numbers(problem.size()));
}

backend::Variables ActiveSet::variables(double goal) {
  return {rows_, lower_, upper_, beta_, gradient_, goal, problem_->is_split()};
}

void ActiveSet::pack(std::vector<Index> awake) {
  awake_ = std::move(awake);
  rows_ = gather(problem_->rows, awake_);
  lower_ = gather(problem_->lower, awake_);
  upper_ = gather(problem_->upper, awake_);
  beta_ = gather(problem_->beta, awake_);
  gradient_ = gather(problem_->gradient, awake_);
}

void ActiveSet::unpack() {
  for (Index k = 0; k < size(); ++k) {
    problem_->beta[awake_[k]] = beta_[k];
    problem_->gradient[awake_[k]] = gradient_[k];
  }
}

void ActiveSet::shrink() {
  const backend::Variables packed = variables(0);
  const backend::Sides ends = packed.sides();
  Nap nap;
  for (Index k = 0; k < size(); ++k) (is_idle(packed[k], ends) ? nap.asleep : nap.awake).push_back(awake_[k]);
  if (nap.asleep.empty() || nap.awake.empty()) return;
  pack(nap.awake);
  nap.beta = beta_;
  problem_->naps.push_back(std::move(nap));
}

// A sleeper has missed only the net change of each β since it fell asleep, however many steps made it.
void ActiveSet::request_catch_up(SumList& sums) {
  for (const Nap& nap : problem_->naps) {
    SumList::Sum& sum = sums.add();
    sum.targets = gather(problem_->rows, nap.asleep);
    for (Index k = 0; k < std::ssize(nap.awake); ++k) {
      const double change = problem_->beta[nap.awake[k]] - nap.beta[k];
      if (change == 0) continue;
      sum.sources.push_back(problem_->rows[nap.awake[k]]);
      sum.weights.push_back(change);
    }
    catch_ups_.push_back(&sum);
  }
}

void ActiveSet::wake() {
  if (!has_sleepers()) return;
  for (auto next = catch_ups_.begin(); const Nap& nap : problem_->naps) {
    const std::vector<double>& missed = (*next++)->sums;
    for (Index k = 0; k < std::ssize(nap.asleep); ++k) problem_->gradient[nap.asleep[k]] += missed[k];
  }
  problem_->naps.clear();
  catch_ups_.clear();
  pack(first_numbers(problem_->size()));
}

}  // namespace gramian::detail
