#include "engines/dual/locality/local_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "common/parallel.hpp"

namespace gramian::detail {
namespace {

using backend::KernelKind;
using backend::Precision;

// A judgement. Wider rows seldom lie near a surface of so few dimensions that a k-d tree can tell near from far.
constexpr Index most_columns = 128;
// They make 8,000 pairs, which give a share to about 0.01.
constexpr Index sample_size = 128;
// The leaves whose sums go to the device in one call. It bounds the memory of their lists.
constexpr Index leaves_at_once = 256;

// Small leaves have tight boxes, and large ones repay the cost of testing and packing each source, which grows with the
// columns. These sizes were the fastest tried on relief, with 3 columns, and on covertype, with 54.
Index target_leaf(const KdTree& tree) { return tree.dimensions() < 16 ? 128 : 384; }
Index source_leaf(const KdTree& tree) { return tree.dimensions() < 16 ? 16 : 32; }

// The distance within which some source under each node has a term that is not negligible.
std::vector<float> find_reaches(const BoxTree& sources, std::span<const double> weights, double negligible) {
  const std::vector<TreeNode>& nodes = sources.nodes();
  std::vector<float> reaches(nodes.size());
  for (Index n = std::ssize(nodes) - 1; n >= 0; --n) {
    double heaviest = 0;
    for (Index j = nodes[n].begin; nodes[n].is_leaf() && j < nodes[n].end; ++j)
      heaviest = std::max(heaviest, std::abs(weights[j]));
    reaches[n] = nodes[n].is_leaf() ? KdTree::reach(heaviest, negligible)
                                    : std::max(reaches[n + 1], reaches[nodes[n].second_child]);
  }
  return reaches;
}

}  // namespace

std::optional<backend::KernelPlan> distance_plan(const backend::KernelPlan& plan) {
  const KernelKind kind = plan.function.kind;
  if (plan.entry || std::ssize(plan.shift) > most_columns) return std::nullopt;
  if (kind != KernelKind::rbf) return by_distance(kind) ? std::optional(plan) : std::nullopt;
  // Differences keep their digits where the norms of a narrow kernel's points would cancel.
  return backend::KernelPlan{{KernelKind::rbf_far}, plan.shift, plan.scale / std::numbers::sqrt2};
}

std::vector<Index> sample_places(Index count) {
  std::vector<Index> places = first_numbers(std::min(count, sample_size));
  for (const Index size = std::ssize(places); Index & place : places) place = place * count / size;
  return places;
}

double share_within(const backend::KernelPlan& distances, const backend::Matrix& x, std::span<const Index> rows,
                    double reach) {
  const KdTree sample(distances, x, rows, 1, {});
  double near = 0;
  double pairs = 0;
  for (Index p = 0; p < std::ssize(rows); ++p) {
    for (Index q = 0; q < p; ++q, ++pairs) near += sample.distance(sample.point(p), sample.point(q)) <= reach ? 1 : 0;
  }
  return pairs > 0 ? near / pairs : 1;
}

LocalKernel::LocalKernel(backend::KernelPlan distances, const backend::Matrix& x, std::span<const Index> rows,
                         Means means, const backend::Watch& watch)
    : plan_(std::move(distances)),
      x_(x),
      means_(std::move(means)),
      tree_(plan_, x, rows, means_.threads, watch),
      rows_(tree_.order()),
      near_(leaves_at_once) {
  for (Index& row : rows_) row = rows[row];
}

// The tree has each coordinate in float32, and the device in both precisions. A few lists of numbers make the rest.
Index LocalKernel::bytes_for_a_point(Index columns) {
  return (columns * ((2 * bytes_of<float>)+bytes_of<double>)) + (8 * bytes_of<Index>);
}

backend::Points& LocalKernel::points(Precision precision, const backend::Watch& watch) {
  std::unique_ptr<backend::Points>& held = points_[precision == Precision::float32 ? 0 : 1];
  if (!held) held = means_.device.points(plan_, x_, rows_, precision, watch, means_.memory);
  return *held;
}

BoxTree LocalKernel::boxes(std::span<const Index> targets) const {
  return {tree_, targets, target_leaf(tree_), means_.threads};
}

void LocalKernel::find_sums(const BoxTree& targets, const WeightedPoints& sources, double negligible,
                            Precision precision, std::span<double> sums, const backend::Watch& watch) {
  const BoxTree source_boxes(tree_, sources.points, source_leaf(tree_), means_.threads);
  const std::vector reaches = find_reaches(source_boxes, sources.weights, negligible);
  const auto list_near = [&](Index leaf, WeightedPoints& near) {
    const auto take = [&](Index found) {
      const TreeNode& run = source_boxes.nodes()[found];
      near.points.insert(near.points.end(), sources.points.begin() + run.begin, sources.points.begin() + run.end);
      near.weights.insert(near.weights.end(), sources.weights.begin() + run.begin, sources.weights.begin() + run.end);
    };
    near.points.clear();
    near.weights.clear();
    source_boxes.for_each_near(targets.box(leaf), [&](Index node) { return reaches[node]; }, take);
  };

  std::ranges::fill(sums, 0);
  const std::vector leaves = means_.share.own_of(targets.leaves());
  double computed = 0;
  for (Index first = 0; first < std::ssize(leaves); first += leaves_at_once) {
    const Index count = std::min(leaves_at_once, std::ssize(leaves) - first);
    parallel_for(means_.threads, count, [&](Index k) { list_near(leaves[first + k], near_[k]); });
    std::vector<backend::KernelSum> jobs;
    for (Index k = 0; k < count; ++k) {
      if (near_[k].points.empty()) continue;
      const TreeNode& run = targets.nodes()[leaves[first + k]];
      jobs.push_back({targets.points().subspan(run.begin, run.size()), near_[k].points, near_[k].weights,
                      sums.subspan(run.begin, run.size())});
      computed += static_cast<double>(run.size() * std::ssize(near_[k].points));
    }
    if (!jobs.empty()) points(precision, watch).add_sums(jobs, {watch.stop});
    watch.reached(first + count, std::ssize(leaves));
  }
  means_.share.add_up(sums);
  means_.share.add_up({&computed, 1});
  work_ += computed;
}

Index LocalKernel::descend(backend::Neighbourhoods& all, const backend::Watch& watch) {
  const std::vector numbers = means_.share.own_of(first_numbers(all.count()));
  backend::Neighbourhoods own;
  for (const Index n : numbers) own.add(all.points_of(n), all.variables_of(n), all.goals[n]);
  // Each β comes from one rank, and the others add 0 to it. The steps are counted in a last entry.
  std::vector<double> results(all.variables.size() + 1);
  if (own.count() > 0) results.back() = static_cast<double>(points(Precision::float32, watch).descend(own, watch));
  for (Index k = 0; k < own.count(); ++k)
    std::ranges::transform(own.variables_of(k), &results[all.starts[numbers[k]]], &backend::Variable::beta);
  means_.share.add_up(results);
  for (Index i = 0; i < std::ssize(all.variables); ++i) all.variables[i].beta = results[i];
  for (Index n = 0; n < all.count(); ++n) work_ += std::pow(all.points_of(n).size(), 2);
  return static_cast<Index>(results.back());
}

double LocalKernel::share_in_boxes(float reach) const {
  const std::vector all = first_numbers(std::ssize(rows_));
  const BoxTree leaves = boxes(all);
  const std::vector sample = sample_places(std::ssize(all));
  Index near = 0;
  for (const Index p : sample) {
    leaves.for_each_near(
        tree_.point(p), [&](Index /*node*/) { return reach; },
        [&](Index leaf) { near += leaves.nodes()[leaf].size(); });
  }
  return static_cast<double>(near) / static_cast<double>(sample.size() * all.size());
}

double LocalKernel::independent_points(const backend::Watch& watch) {
  constexpr double negligible = 1e-3;  // each sum is at least 1, and need only be rough
  const Index count = std::ssize(rows_);
  const std::vector sample = sample_places(count);
  std::vector<double> row_sums(sample.size());
  find_sums({tree_, sample, 1, 1}, {first_numbers(count), std::vector(count, 1.0)}, negligible, Precision::float32,
            row_sums, watch);
  double inverses = 0;
  for (const double sum : row_sums) inverses += 1 / sum;
  return inverses * static_cast<double>(count) / static_cast<double>(sample.size());
}

}  // namespace gramian::detail
