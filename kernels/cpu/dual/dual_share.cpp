// One rank's share of a batch, on the CPU.
#include <algorithm>
#include <optional>
#include <vector>

#include "cpu/dual/block_smo.hpp"
#include "cpu/dual/dual_batch.hpp"
#include "cpu/dual/kernel_cache.hpp"
#include "cpu/dual/selection.hpp"

namespace gramian::backend::cpu {
namespace {

template <class T>
class CpuShare final : public DualShare {
 public:
  CpuShare(const KernelMatrix<T>& matrix, std::span<const ProblemShare> shares, Index cache_slots, Watch watch)
      : matrix_(matrix),
        caches_(cache_slots > 0),
        watch_(std::move(watch)),
        problems_(shares.size()),
        scratches_(matrix.threads()) {
    for (Index p = 0; p < std::ssize(shares); ++p) {
      const ProblemShare& share = problems_[p].share = shares[p];
      if (caches_ && share.own.size() > 0)
        problems_[p].cache.emplace(matrix, share.own.points, share.whole_size, std::min(cache_slots, share.whole_size));
    }
  }

  std::vector<Sides> measure(std::span<const Index> live) override {
    live_.assign(live.begin(), live.end());
    std::vector<Sides> ends(live.size());
    parallel_for(matrix_.threads(), std::ssize(live), [&](Index k) { ends[k] = problems_[live[k]].share.own.sides(); });
    return ends;
  }

  std::vector<Offer> offer(std::span<const Sides> ends) override {
    std::vector<Offer> offers(live_.size());
    parallel_for(matrix_.threads(), std::ssize(live_), [&](Index k) {
      Problem& problem = problems_[live_[k]];
      const ProblemShare& share = problem.share;
      offers[k].idle = problem.set.select(share.own, ends[k], share.quota).idle;
      for (const Index p : problem.set.positions())
        offers[k].gradients.push_back({share.first + p, share.own.gradient[p]});
    });
    return offers;
  }

  std::vector<RoundReport> solve(std::span<Block* const> blocks) override {
    std::vector<RoundReport> reports(blocks.size());
    for_each_job(std::ssize(blocks), scratches_, 2, [&](Index k, Scratch& scratch) {
      watch_.check();
      Block& block = *blocks[k];
      const Variables& own = problems_[block.problem].share.own;
      const Index stride = matrix_.padded(std::ssize(block.guests));
      matrix_.square(block.guests, scratch.square.reserve(stride * stride), scratch.tiles);
      reports[k] = solve_block(scratch.square.data(), stride, block.variables, own.goal, own.split);
    });
    return reports;
  }

  void apply(std::span<const Block> blocks) override {
    for_each_job(std::ssize(blocks), scratches_, Index{4} * matrix_.threads(),
                 [&](Index k, Scratch& scratch) { apply(blocks[k], scratch); });
  }

  // The work is done in place.
  void store() override {}

  [[nodiscard]] double restart_cost() const override { return cost_of_restart(matrix_, caches_); }

 private:
  struct Problem {
    ProblemShare share;
    WorkingSet set;
    std::optional<LineCache<T>> cache;
  };

  struct Scratch {
    typename KernelMatrix<T>::Scratch tiles;
    Buffer<T> square;
  };

  void apply(const Block& block, Scratch& scratch) {
    auto& [share, set, cache] = problems_[block.problem];
    std::vector<Index> own;
    std::vector<Index> moved;
    std::vector<Index> unmoved;
    std::vector<Index> sources;
    std::vector<double> steps;
    for (Index a = 0; a < std::ssize(block.positions); ++a) {
      const Index position = block.positions[a];
      if (share.holds(position)) own.push_back(position - share.first);
      (block.steps[a] == 0 ? unmoved : moved).push_back(position);
      if (block.steps[a] == 0) continue;
      sources.push_back(block.guests[a]);
      steps.push_back(block.steps[a]);
    }
    set.assign(own);
    if (!cache) return matrix_.add_sum({share.own.points, sources, steps, share.own.gradient}, scratch.tiles, watch_);
    const auto guest_at = [&](Index position) {
      return block.guests[std::ranges::find(block.positions, position) - block.positions.begin()];
    };
    cache->apply(moved, steps, unmoved, guest_at, share.own.gradient, scratch.tiles, watch_);
  }

  const KernelMatrix<T>& matrix_;
  bool caches_;
  Watch watch_;
  std::vector<Problem> problems_;
  std::vector<Scratch> scratches_;
  std::vector<Index> live_;
};

}  // namespace

template <class T>
std::unique_ptr<DualShare> start_share(const KernelMatrix<T>& matrix, std::span<const ProblemShare> problems,
                                       Index cache_slots, const Watch& watch) {
  return std::make_unique<CpuShare<T>>(matrix, problems, cache_slots, watch);
}

template std::unique_ptr<DualShare> start_share(const KernelMatrix<float>&, std::span<const ProblemShare>, Index,
                                                const Watch&);
template std::unique_ptr<DualShare> start_share(const KernelMatrix<double>&, std::span<const ProblemShare>, Index,
                                                const Watch&);

}  // namespace gramian::backend::cpu
