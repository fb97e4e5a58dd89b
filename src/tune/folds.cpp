#include "tune/folds.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "common/rows.hpp"
#include "model/metrics.hpp"
#include "support/text.hpp"
#include "training/folds.hpp"
#include "training/holdout.hpp"

namespace gramian::detail {
namespace {

// The largest group goes first, each to the fold that has the fewest rows so far.
std::vector<Index> deal_groups(const Search& search, std::span<const double> numbers, std::span<const double> weights,
                               std::uint64_t seed, Index& folds) {
  if (numbers.size() != weights.size())
    fail("{} for {}", counted(std::ssize(numbers), "group number"), counted(std::ssize(weights), "row"));
  std::map<double, std::vector<Index>> by_number;
  for (Index row = 0; row < std::ssize(weights); ++row) {
    if (!std::isfinite(numbers[row])) fail("the group of row {} is {}", row + 1, numbers[row]);
    if (weights[row] > 0) by_number[numbers[row]].push_back(row);
  }
  std::vector<std::vector<Index>> groups;
  groups.reserve(by_number.size());
  for (auto& [number, rows] : by_number) groups.push_back(std::move(rows));
  if (search.groups_are_folds) folds = std::ssize(groups);
  if (std::ssize(groups) < std::max<Index>(folds, 2))
    fail("there are only {}, for {} folds", counted(std::ssize(groups), "group"), std::max<Index>(folds, 2));
  if (!search.groups_are_folds) {
    std::mt19937_64 generator(seed);
    for (std::size_t left = groups.size(); left > 1; --left) std::swap(groups[generator() % left], groups[left - 1]);
    std::ranges::stable_sort(groups, std::greater{}, &std::vector<Index>::size);
  }
  std::vector fold_of(weights.size(), no_fold);
  std::vector<Index> sizes(folds);
  for (const std::vector<Index>& rows : groups) {
    const Index fold = std::ranges::min_element(sizes) - sizes.begin();
    sizes[fold] += std::ssize(rows);
    for (const Index row : rows) fold_of[row] = fold;
  }
  return fold_of;
}

}  // namespace

Folds::Folds(Training& training, const Search& search, Task task)
    : training_(training),
      metric_(search.metric),
      weights_(training.all_weights()),
      refills_holes_(training.split.any(!training.x.filled_cells.empty())) {
  training.require_one_target();
  if (task == Task::regression) static_cast<void>(training.target_statistics());
  y_ = training.all_targets();
  const std::vector class_of =
      task == Task::classes ? training.split.join(training.find_classes()) : std::vector<Index>(y_.size());
  classes_ = task == Task::outliers ? std::vector{-1.0, 1.0} : training.schema.class_values;
  metric_ = suitable_metric(metric_, training.kind, std::ssize(classes_));

  std::vector<std::vector<Index>> strata(std::max<std::size_t>(classes_.size(), 1));
  for (Index row = 0; row < std::ssize(y_); ++row) {
    if (weights_[row] == 0) continue;
    if (task == Task::outliers && (training.y.text || std::abs(y_[row]) != 1))
      fail("one-class is tuned against labels: 1 for a usual row, and -1 for an outlier");
    strata[task == Task::outliers && y_[row] > 0 ? 1 : class_of[row]].push_back(row);
  }
  Index folds = search.folds;
  const std::vector groups = training.split.join(search.groups);
  if (groups.empty() && folds > training.rows)
    fail("there are only {}, for {} folds", counted(training.rows, "row"), folds);
  fold_of_ = groups.empty() ? deal_folds(strata, std::ssize(y_), folds, training.runtime.seed())
                            : deal_groups(search, groups, weights_, training.runtime.seed(), folds);
  held_out_.resize(folds);
  for (Index row = 0; row < std::ssize(y_); ++row) {
    if (fold_of_[row] != no_fold) held_out_[fold_of_[row]].push_back(row);
  }
  for (Index c = 0; c < std::ssize(strata) && task == Task::classes; ++c) {
    if (std::ranges::any_of(strata[c], [&](Index row) { return fold_of_[row] != fold_of_[strata[c][0]]; })) continue;
    keeps_every_class_ = false;
    training.warnings.push_back(fmt::format("class {} lies in one fold, which is scored without having learnt it",
                                            quote(training.schema.classes[c])));
  }
  choose_pooling(strata);
}

void Folds::choose_pooling(std::span<const std::vector<Index>> strata) {
  const auto misses_a_fold = [&](const std::vector<Index>& rows) {
    std::set<Index> folds;
    for (const Index row : rows) folds.insert(fold_of_[row]);
    return !rows.empty() && std::ssize(folds) < count();
  };
  const bool has_single_row = std::ranges::any_of(held_out_, [](const auto& rows) { return rows.size() == 1; });
  pools_ = has_single_row || std::ranges::any_of(strata, misses_a_fold);
  // These two are means over the rows, which pooling hardly changes.
  if (!pools_ || metric_ == Metric::accuracy || metric_ == Metric::mae) return;
  training_.warnings.push_back(fmt::format("a fold {}, so each score is that of all the folds' predictions together",
                                           has_single_row ? "has only one row" : "lacks a class"));
}

Targets Folds::training_targets(Index fold) const {
  const Run own = training_.split.own();
  std::vector weights = own.copy_of(weights_);
  for (const Index row : training_.split.own_rows(held_out_[fold])) weights[row] = 0;
  TargetStore store = training_.y;
  store.weights = {std::move(weights), own.size, 1};
  return DataAccess::adopt(std::move(store));
}

Features Folds::training_features(Index fold) const {
  if (!refills_holes_) return training_.share.x;
  return DataAccess::adopt(refill_holes(training_, training_targets(fold)).x);
}

Features Folds::held_out_features(Index fold, const Features& x) const {
  const std::vector rows = training_.split.own_rows(held_out_[fold]);
  return DataAccess::adopt(FeatureStore{.values = copy_rows(training_.runtime, DataAccess::store(x).values, rows)});
}

double Folds::score_rows(std::span<const Index> rows, const Answers& answers) const {
  return measure(metric_, {gather(y_, rows), gather(weights_, rows), classes_},
                 metric_ == Metric::auc ? answers.decisions : answers.predictions);
}

double Folds::pooled_score(std::span<const Answers> by_fold) const {
  std::vector<Index> rows;
  Answers all;
  for (Index fold = 0; fold < count(); ++fold) {
    std::ranges::copy(held_out_[fold], std::back_inserter(rows));
    std::ranges::copy(by_fold[fold].predictions, std::back_inserter(all.predictions));
    std::ranges::copy(by_fold[fold].decisions, std::back_inserter(all.decisions));
  }
  return score_rows(rows, all);
}

}  // namespace gramian::detail
