#include "cpu/dual/dual_batch.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "cpu/dual/block_smo.hpp"
#include "cpu/dual/kernel_cache.hpp"
#include "cpu/dual/selection.hpp"

namespace gramian::backend::cpu {
namespace {

template <class T>
class CpuBatch final : public DualBatch {
 public:
  CpuBatch(const KernelMatrix<T>& matrix, std::span<const Variables> problems, Index working_set, Index cache_slots,
           SharedLines<T>* shared, Watch watch)
      : matrix_(matrix),
        shared_(shared),
        capacity_(working_set),
        caches_(cache_slots > 0),
        watch_(std::move(watch)),
        problems_(problems.size()),
        scratches_(matrix.threads()) {
    for (Index p = 0; p < std::ssize(problems); ++p) {
      const Variables& variables = problems_[p].variables = problems[p];
      if (caches_)
        problems_[p].cache.emplace(matrix, variables.points, variables.size(), std::min(cache_slots, variables.size()));
    }
  }

  void select(std::span<const Index> live) override {
    live_.assign(live.begin(), live.end());
    reports_.resize(live.size());
    parallel_for(matrix_.threads(), std::ssize(live_), [&](Index k) {
      Problem& problem = problems_[live_[k]];
      reports_[k] = problem.set.select(problem.variables, problem.variables.sides(), capacity_);
    });
  }

  // SMO is serial, so even two problems are better off with a thread each.
  std::span<const RoundReport> solve_blocks() override {
    if (shared_ != nullptr) fetch_shared_lines();
    for_each_job(std::ssize(live_), scratches_, 2, [&](Index k, Scratch& scratch) {
      watch_.check();
      solve(problems_[live_[k]], reports_[k], scratch);
    });
    return reports_;
  }

  void update_gradient() override {
    const Index enough = Index{shared_ != nullptr ? 1 : 4} * matrix_.threads();
    for_each_job(std::ssize(live_), scratches_, enough, [&](Index k, Scratch& scratch) {
      Problem& problem = problems_[live_[k]];
      const Variables& variables = problem.variables;
      if (problem.cache) {
        const auto point_at = [&](Index position) { return variables.points[position]; };
        return problem.cache->apply(problem.moved, problem.steps, problem.unmoved, point_at, variables.gradient,
                                    scratch.tiles, watch_);
      }
      const KernelSum job{variables.points, points_at(variables, problem.moved, scratch), problem.steps,
                          variables.gradient};
      if (shared_ != nullptr) return shared_->add_sum(job);
      matrix_.add_sum(job, scratch.tiles, watch_);
    });
  }

  // The work is done in place.
  void store() override {}

  std::vector<Index> working_set(Index problem) override { return problems_[problem].set.positions(); }

  [[nodiscard]] double restart_cost() const override {
    return shared_ != nullptr ? 15 : cost_of_restart(matrix_, caches_);
  }

 private:
  struct Problem {
    Variables variables;
    WorkingSet set;
    std::optional<LineCache<T>> cache;
    std::vector<Index> moved;
    std::vector<double> steps;
    std::vector<Index> unmoved;
  };

  struct Scratch {
    typename KernelMatrix<T>::Scratch tiles;
    Buffer<T> square;
    std::vector<Index> points;
    std::vector<Variable> block;
  };

  static std::span<const Index> points_at(const Variables& variables, std::span<const Index> positions,
                                          Scratch& scratch) {
    scratch.points.clear();
    for (const Index position : positions) scratch.points.push_back(variables.points[position]);
    return scratch.points;
  }

  // Those of every working set, in one go.
  void fetch_shared_lines() {
    std::vector<Index> points;
    for (const Index p : live_) {
      for (const Index position : problems_[p].set.positions())
        points.push_back(problems_[p].variables.points[position]);
    }
    shared_->fetch(points, watch_);
  }

  void solve(Problem& problem, RoundReport& report, Scratch& scratch) const {
    const Variables& variables = problem.variables;
    const std::vector<Index>& positions = problem.set.positions();
    const Index size = std::ssize(positions);
    problem.moved.clear();
    problem.steps.clear();
    problem.unmoved.clear();
    if (size == 0) return;

    T* square = scratch.square.reserve(capacity_ * matrix_.padded(capacity_));
    if (problem.cache) {
      problem.cache->square(positions, square, scratch.tiles);
    } else if (shared_ != nullptr) {
      shared_->square(points_at(variables, positions, scratch), square);
    } else {
      matrix_.square(points_at(variables, positions, scratch), square, scratch.tiles);
    }
    scratch.block.clear();
    for (const Index position : positions) scratch.block.push_back(variables[position]);
    report = report.then(solve_block(square, matrix_.padded(size), scratch.block, variables.goal, variables.split));

    for (Index a = 0; a < size; ++a) {
      const double step = scratch.block[a].beta - variables.beta[positions[a]];
      variables.beta[positions[a]] = scratch.block[a].beta;
      (step == 0 ? problem.unmoved : problem.moved).push_back(positions[a]);
      if (step != 0) problem.steps.push_back(step);
    }
  }

  const KernelMatrix<T>& matrix_;
  SharedLines<T>* shared_;
  Index capacity_;
  bool caches_;
  Watch watch_;
  std::vector<Problem> problems_;
  std::vector<Scratch> scratches_;
  std::vector<Index> live_;
  std::vector<RoundReport> reports_;
};

}  // namespace

template <class T>
std::unique_ptr<DualBatch> start_batch(const KernelMatrix<T>& matrix, std::span<const Variables> problems,
                                       Index working_set, Index cache_slots, SharedLines<T>* shared,
                                       const Watch& watch) {
  return std::make_unique<CpuBatch<T>>(matrix, problems, working_set, cache_slots, shared, watch);
}

template std::unique_ptr<DualBatch> start_batch(const KernelMatrix<float>&, std::span<const Variables>, Index, Index,
                                                SharedLines<float>*, const Watch&);
template std::unique_ptr<DualBatch> start_batch(const KernelMatrix<double>&, std::span<const Variables>, Index, Index,
                                                SharedLines<double>*, const Watch&);

}  // namespace gramian::backend::cpu
