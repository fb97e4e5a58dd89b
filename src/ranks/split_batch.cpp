// A round over several ranks. Each rank runs its device's own round on its part of every problem, and between the steps
// the ranks exchange four things: the extremes of the gradient, their candidates for the working sets, the rows of the
// chosen members, and the members' new β.
#include "ranks/split_batch.hpp"

#include <algorithm>

#include "backend/host.hpp"

namespace gramian::detail {
namespace {

using backend::RoundReport;
using backend::SetMember;
using backend::Sides;
using backend::Variables;
using backend::WorkingSet;

class SplitBatch final : public backend::DualBatch {
 public:
  SplitBatch(SplitPoints& points, std::span<const Variables> problems, Index working_set, const backend::Watch& watch)
      : points_(points), group_(points.group()), capacity_(working_set) {
    std::vector<Variables> parts;
    problems_.reserve(problems.size());
    for (const Variables& whole : problems) {
      const Run own = points.own_run(whole.points);
      const Problem& problem = problems_.emplace_back(Problem{whole, own, points.own_points(own.of(whole.points))});
      parts.push_back({problem.own_points, own.of(whole.lower), own.of(whole.upper), own.of(whole.beta),
                       own.of(whole.gradient), whole.goal, whole.split, own.first, whole.size()});
    }
    own_ = points.own().start_on_device(parts, capacity_, watch);
    restart_cost_ = group_.greatest(own_->restart_cost());
  }

  void select(std::span<const Index> live) override {
    live_.assign(live.begin(), live.end());
    const Index count = std::ssize(live);
    std::vector<Sides> extremes = group_.join(own_->measure(live));
    if (std::ssize(extremes) != count * group_.size()) out_of_step();
    for (Index k = count; k < std::ssize(extremes); ++k) extremes[k % count] = extremes[k % count].with(extremes[k]);
    extremes.resize(count);

    own_->select_against(live, extremes);
    const std::vector offers = group_.gather(own_->working_sets());
    sets_.assign(count, {});
    for (Index k = 0; k < count; ++k) {
      Problem& problem = problems_[live[k]];
      std::vector<Index> candidates;
      for (const std::vector<WorkingSet>& theirs : offers) {
        for (const SetMember& member : theirs[k]) {
          candidates.push_back(member.position);
          problem.whole.gradient[member.position] = member.variable.gradient;
        }
      }
      std::ranges::sort(candidates);
      choose(problem, candidates, extremes[k]);
      for (const Index p : problem.set) sets_[k].push_back({p, problem.whole.points[p], problem.whole[p], 0});
    }
  }

  // Each working set is solved on one rank only. Unlike devices would round it differently, and the ranks of a batch
  // of many problems share the work this way.
  std::span<const RoundReport> solve_blocks() override {
    share_rows();
    const Index count = std::ssize(sets_);
    std::vector<WorkingSet> own_sets(count);
    for (Index k = group_.rank(); k < count; k += group_.size()) own_sets[k] = sets_[k];
    own_->assign(own_sets);
    const std::span own_reports = own_->solve_blocks();
    const std::vector all =
        group_.gather(std::pair{std::vector(own_reports.begin(), own_reports.end()), own_->working_sets()});
    reports_ = all[0].first;
    for (Index k = 0; k < count; ++k) {
      for (int rank = 1; rank < group_.size(); ++rank) reports_[k].add(all[rank].first[k]);
      sets_[k] = all[k % group_.size()].second[k];
      for (const SetMember& member : sets_[k]) problems_[live_[k]].whole.beta[member.position] = member.variable.beta;
    }
    return reports_;
  }

  void update_gradient() override {
    own_->assign(sets_);
    own_->update_gradient();
  }

  void store() override {
    own_->store();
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

  [[nodiscard]] double restart_cost() const override { return restart_cost_; }

 private:
  struct Problem {
    Variables whole;
    Run own;
    std::vector<Index> own_points;
    // The positions of the last working set.
    std::vector<Index> set = {};
  };

  // Applies the usual rule of selection to a problem of the candidates alone. Their positions ascend.
  void choose(Problem& problem, const std::vector<Index>& candidates, const Sides& extremes) const {
    std::vector<Index> last;
    for (const Index position : problem.set) {
      const auto found = std::ranges::lower_bound(candidates, position);
      if (found != candidates.end() && *found == position) last.push_back(found - candidates.begin());
    }
    const Variables& whole = problem.whole;
    const std::vector lower = gather(whole.lower, candidates);
    const std::vector upper = gather(whole.upper, candidates);
    std::vector beta = gather(whole.beta, candidates);
    std::vector gradient = gather(whole.gradient, candidates);
    const Variables few{candidates, lower, upper, beta, gradient, whole.goal, whole.split};
    problem.set = gather(candidates, next_working_set(few, extremes, last, capacity_));
  }

  // Gives every rank the rows of all the working sets, and renumbers the members' points among those rows.
  void share_rows() {
    std::vector<Index> wanted;
    for (const WorkingSet& set : sets_) {
      for (const SetMember& member : set) wanted.push_back(member.point);
    }
    const std::vector<Index> rows = points_.rows_of(wanted);
    points_.share_sources(rows);
    for (WorkingSet& set : sets_) {
      for (SetMember& member : set)
        member.point = std::ranges::lower_bound(rows, points_.row(member.point)) - rows.begin();
    }
  }

  SplitPoints& points_;
  Group group_;
  Index capacity_;
  std::vector<Problem> problems_;
  std::unique_ptr<backend::DeviceBatch> own_;
  double restart_cost_ = 0;
  // These have an entry for each live problem.
  std::vector<Index> live_;
  std::vector<WorkingSet> sets_;
  std::vector<RoundReport> reports_;
};

}  // namespace

std::unique_ptr<backend::DualBatch> start_split_batch(SplitPoints& points, std::span<const Variables> problems,
                                                      Index working_set, const backend::Watch& watch) {
  return std::make_unique<SplitBatch>(points, problems, working_set, watch);
}

}  // namespace gramian::detail
