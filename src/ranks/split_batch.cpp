// A round over many ranks has four exchanges: the worst violators, the offers, the working sets' rows, and their β.
#include "ranks/split_batch.hpp"

#include <algorithm>

#include "backend/host.hpp"
#include "engines/dual/active_set.hpp"

namespace gramian::detail {
namespace {

using backend::Block;
using backend::RoundReport;
using backend::Sides;
using backend::Variables;

// Violators are seldom spread evenly, so a rank offers this many times its part of a working set.
constexpr Index oversupply = 4;

class SplitBatch final : public backend::DualBatch {
 public:
  SplitBatch(SplitPoints& points, std::span<const Variables> problems, Index working_set, const backend::Watch& watch)
      : points_(points), group_(points.group()), capacity_(working_set) {
    std::vector<backend::ProblemShare> shares;
    problems_.reserve(problems.size());
    for (const Variables& whole : problems) {
      const Run own = points.own_run(whole.points);
      const Problem& problem = problems_.emplace_back(Problem{whole, own, points.own_points(own.of(whole.points))});
      const Index quota = std::min(capacity_, 16 + (oversupply * capacity_ * own.size / whole.size()));
      shares.push_back({{problem.own_points, own.of(whole.lower), own.of(whole.upper), own.of(whole.beta),
                         own.of(whole.gradient), whole.goal, whole.split},
                        own.first,
                        whole.size(),
                        quota});
    }
    share_ = points.own().start_share(shares, capacity_, watch);
    restart_cost_ = group_.greatest(share_->restart_cost());
  }

  void select(std::span<const Index> live) override {
    const Index count = std::ssize(live);
    std::vector<Sides> ends = group_.join(share_->measure(live));
    if (std::ssize(ends) != count * group_.size()) out_of_step();
    for (Index k = count; k < std::ssize(ends); ++k) ends[k % count] = ends[k % count].with(ends[k]);
    ends.resize(count);

    std::vector<backend::Offer> offers = share_->offer(ends);
    for (backend::Offer& offer : offers) std::ranges::sort(offer.gradients, {}, &backend::PlacedValue::position);
    const std::vector all = group_.gather(offers);
    blocks_.assign(count, {});
    reports_.assign(count, {});
    for (Index k = 0; k < count; ++k) {
      Problem& problem = problems_[live[k]];
      std::vector<Index> offered;
      reports_[k].violation = ends[k].violation();
      for (const std::vector<backend::Offer>& theirs : all) {
        reports_[k].idle += theirs[k].idle;
        for (const auto [position, gradient] : theirs[k].gradients) {
          offered.push_back(position);
          problem.whole.gradient[position] = gradient;
        }
      }
      choose(problem, offered, ends[k]);
      blocks_[k].problem = live[k];
      blocks_[k].positions = problem.set;
      for (const Index position : problem.set) blocks_[k].variables.push_back(problem.whole[position]);
    }
  }

  // A block is solved on one rank only: unlike devices would round it differently, and many blocks go faster so.
  std::span<const RoundReport> solve_blocks() override {
    invite_guests();
    std::vector<Block*> own;
    for (Index k = group_.rank(); k < std::ssize(blocks_); k += group_.size()) own.push_back(&blocks_[k]);
    std::vector<std::pair<RoundReport, std::vector<double>>> solved;
    for (const RoundReport& report : share_->solve(own)) {
      const Block& block = *own[solved.size()];
      std::vector<double>& betas = solved.emplace_back(report, std::vector<double>{}).second;
      for (const backend::Variable& v : block.variables) betas.push_back(v.beta);
    }
    const std::vector all = group_.gather(solved);
    for (Index k = 0; k < std::ssize(blocks_); ++k) {
      const auto& [report, betas] = all[k % group_.size()][k / group_.size()];
      Block& block = blocks_[k];
      reports_[k] = reports_[k].then(report);
      for (Index a = 0; a < std::ssize(betas); ++a) {
        double& beta = problems_[block.problem].whole.beta[block.positions[a]];
        block.steps.push_back(betas[a] - beta);
        beta = block.variables[a].beta = betas[a];
      }
    }
    return reports_;
  }

  void update_gradient() override { share_->apply(blocks_); }

  void store() override {
    share_->store();
    std::vector<std::vector<double>> own;
    own.reserve(problems_.size());
    for (const Problem& problem : problems_) {
      const std::span gradient = problem.own.of(problem.whole.gradient);
      own.emplace_back(gradient.begin(), gradient.end());
    }
    const std::vector all = group_.gather(own);
    for (Index p = 0; p < std::ssize(problems_); ++p) {
      auto next = problems_[p].whole.gradient.begin();
      for (const auto& theirs : all) next = std::ranges::copy(theirs[p], next).out;
    }
  }

  std::vector<Index> working_set(Index problem) override { return problems_[problem].set; }
  [[nodiscard]] double restart_cost() const override { return restart_cost_; }

 private:
  struct Problem {
    Variables whole;
    Run own;
    std::vector<Index> own_points;
    std::vector<Index> set = {};
  };

  // The usual rule, on a problem of only the offered variables. They ascend.
  void choose(Problem& problem, const std::vector<Index>& offered, const Sides& ends) const {
    std::vector<Index> last;
    for (const Index position : problem.set) {
      const auto found = std::ranges::lower_bound(offered, position);
      if (found != offered.end() && *found == position) last.push_back(found - offered.begin());
    }
    const Variables& whole = problem.whole;
    const std::vector lower = gather(whole.lower, offered);
    const std::vector upper = gather(whole.upper, offered);
    std::vector beta = gather(whole.beta, offered);
    std::vector gradient = gather(whole.gradient, offered);
    const Variables few{offered, lower, upper, beta, gradient, whole.goal, whole.split};
    problem.set = gather(offered, next_working_set(few, ends, last, capacity_));
  }

  void invite_guests() {
    std::vector<Index> wanted;
    for (Block& block : blocks_) {
      block.guests = gather(problems_[block.problem].whole.points, block.positions);
      wanted.insert(wanted.end(), block.guests.begin(), block.guests.end());
    }
    const std::vector<Index> rows = points_.rows_of(wanted);
    points_.invite(rows);
    for (Block& block : blocks_) {
      for (Index& guest : block.guests) guest = std::ranges::lower_bound(rows, points_.row(guest)) - rows.begin();
    }
  }

  SplitPoints& points_;
  Group group_;
  Index capacity_;
  std::vector<Problem> problems_;
  std::unique_ptr<backend::DualShare> share_;
  double restart_cost_ = 0;
  // By live problem.
  std::vector<Block> blocks_;
  std::vector<RoundReport> reports_;
};

}  // namespace

std::unique_ptr<backend::DualBatch> start_split_batch(SplitPoints& points, std::span<const Variables> problems,
                                                      Index working_set, const backend::Watch& watch) {
  return std::make_unique<SplitBatch>(points, problems, working_set, watch);
}

}  // namespace gramian::detail
