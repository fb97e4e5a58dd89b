#include "engines/dual/locality/local_descent.hpp"

#include <algorithm>
#include <numeric>

#include "common/coordinate_descent.hpp"
#include "common/parallel.hpp"

namespace gramian::detail {
namespace {

// A round works around every variable that has this share of the greatest steepness, and solves each neighbourhood to
// the second share of its seed's. On relief, 0.2 and 0.1 took a fifth longer.
constexpr double seed_share = 0.05;
constexpr double neighbourhood_goal_share = 0.03;

// Neighbourhoods that are solved side by side can each mend the same error, and so overshoot together. Where the best
// length of their joint step is under 1/2, the whole step would raise the objective, and without this guard relief
// never converges. Above this length the whole step is taken, since it leaves the variables exactly on their bounds.
constexpr double shortest_whole_step = 0.55;

// The leaves that a thread measures at a time, which is some thousands of variables.
constexpr Index leaves_for_a_task = 32;

}  // namespace

LocalDescent::LocalDescent(LocalKernel& kernel, Multipliers& multipliers, const DualState& state,
                           PlacedVariables active)
    : kernel_(kernel),
      multipliers_(multipliers),
      split_(state.problem.has_two_sums()),
      active_(std::move(active)),
      boxes_(kernel.boxes(active_.points)),
      finder_(boxes_, kernel.threads()),
      variables_(active_.points.size()),
      changes_(variables_.size()),
      steepness_(variables_.size()),
      steepest_(boxes_.nodes().size()),
      movable_(steepest_.size()) {
  parallel_runs(kernel.threads(), std::ssize(variables_), rows_per_task(4), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) variables_[i] = state[active_.positions[i]];
  });
  update_gradient(0);
}

LocalDescent::Round LocalDescent::run_round(double goal, double negligible, const backend::Watch& watch) {
  Round round;
  double sweep = 1;
  const Moves moves = solve_neighbourhoods(goal, round, sweep, watch);
  WeightedPoints steps;
  for (const auto& [i, beta] : moves) {
    steps.points.push_back(active_.points[i]);
    steps.weights.push_back(beta - variables_[i].beta);
  }
  kernel_.find_sums(boxes_, steps, negligible, backend::Precision::float32, changes_, watch);

  // The objective along the joint step is a parabola.
  const PerSide levels = multipliers_.levels();
  PerSide sums{};
  double slope = 0;
  double curvature = 0;
  for (auto step = steps.weights.begin(); const auto& [i, beta] : moves) {
    slope += *step * (variables_[i].gradient - levels[side(variables_[i])]);
    curvature += *step * changes_[i];
    sums[side(variables_[i])] += *step++;
  }
  const bool penalty_dominates = multipliers_.curvature(sums) > curvature;
  curvature += multipliers_.curvature(sums);
  const bool is_whole = curvature <= 0 || -slope >= shortest_whole_step * curvature;
  const double length = is_whole ? 1 : std::max(-slope / curvature, 0.0);
  round.decrease = -length * (slope + (length * curvature / 2));

  for (const auto& [i, beta] : moves)
    variables_[i].beta = std::lerp(variables_[i].beta, beta, length);  // exact at 1, and never beyond either end
  multipliers_.advance({length * sums[0], length * sums[1]}, sweep);
  if (penalty_dominates) multipliers_.soften(sweep);
  update_gradient(length);
  return round;
}

// `sweep` becomes the share of the movable variables that the neighbourhoods hold, if there are any.
LocalDescent::Moves LocalDescent::solve_neighbourhoods(double goal, Round& round, double& sweep,
                                                       const backend::Watch& watch) {
  const double least = std::max(seed_share * steepness_of_all_, 0.75 * goal);
  const std::vector chosen = finder_.choose(steepness_, steepest_, least);
  if (chosen.empty()) return {};

  const PerSide levels = multipliers_.levels();
  backend::Neighbourhoods blocks;
  std::vector<Index> members;
  for (const Neighbourhood& each : chosen) {
    std::vector variables = gather(variables_, each.members);
    for (backend::Variable& v : variables) v.gradient -= levels[side(v)];
    blocks.add(gather(active_.points, each.members), variables,
               std::max(neighbourhood_goal_share * steepness_[each.seed], goal / 2));
    members.insert(members.end(), each.members.begin(), each.members.end());
  }
  round.steps = kernel_.descend(blocks, watch);
  const Index movable = std::accumulate(movable_.begin(), movable_.end(), Index{0});
  sweep = static_cast<double>(members.size()) / static_cast<double>(std::max(movable, std::ssize(members)));

  Moves moves;
  for (Index k = 0; k < std::ssize(members); ++k) {
    if (blocks.variables[k].beta != variables_[members[k]].beta)
      moves.emplace_back(members[k], blocks.variables[k].beta);
  }
  std::ranges::sort(moves, {}, &Moves::value_type::first);
  return moves;
}

void LocalDescent::update_gradient(double length) {
  const PerSide levels = multipliers_.levels();
  const std::span leaves = boxes_.leaves();
  parallel_runs(kernel_.threads(), std::ssize(leaves), leaves_for_a_task, [&](Index first, Index count) {
    for (const Index leaf : leaves.subspan(first, count)) {
      const TreeNode run = boxes_.nodes()[leaf];
      Index movable = 0;
      Index steepest = run.begin;
      for (Index i = run.begin; i < run.end; ++i) {
        variables_[i].gradient += length * changes_[i];
        backend::Variable v = variables_[i];
        v.gradient -= levels[side(v)];
        steepness_[i] = static_cast<float>(backend::steepness(v));
        movable += steepness_[i] >= 0 ? 1 : 0;
        if (steepness_[i] > steepness_[steepest]) steepest = i;
      }
      movable_[leaf] = movable;
      steepest_[leaf] = steepest;
    }
  });
  steepness_of_all_ = 0;
  for (const Index leaf : leaves) steepness_of_all_ = std::max<double>(steepness_of_all_, steepness_[steepest_[leaf]]);
}

void LocalDescent::store(std::vector<double>& beta) const {
  for (Index i = 0; i < std::ssize(variables_); ++i) beta[active_.positions[i]] = variables_[i].beta;
}

}  // namespace gramian::detail
