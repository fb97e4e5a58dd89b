#pragma once

#include <gramian/tune.hpp>
#include <vector>

#include "training/training.hpp"

namespace gramian::detail {

// What a model made of the rows that a fold left out.
struct Answers {
  // As predict() gives them.
  std::vector<double> predictions;
  // f(x), for two classes.
  std::vector<double> decisions = {};
};

// The rows, divided for cross-validation.
class Folds {
 public:
  enum class Task { regression, classes, outliers };

  Folds(Training& training, const Search& search, Task task);

  [[nodiscard]] Index count() const { return std::ssize(held_out_); }
  [[nodiscard]] Metric metric() const { return metric_; }
  [[nodiscard]] const std::vector<Index>& fold_of() const { return fold_of_; }
  [[nodiscard]] const std::vector<Index>& held_out(Index fold) const { return held_out_[fold]; }
  // Whether no fold takes a whole class away.
  [[nodiscard]] bool keeps_every_class() const { return keeps_every_class_; }

  // The targets with a weight of 0 in the fold, so that a fit learns its scaling and basis without those rows too.
  [[nodiscard]] Targets training_targets(Index fold) const;
  // Whether the reader filled holes. Each fold must then fill them again, without the rows that it is scored on.
  [[nodiscard]] bool refills_holes() const { return refills_holes_; }
  // All this rank's rows, as the fold's fit is to see them.
  [[nodiscard]] Features training_features(Index fold) const;
  // Those of `x` that the fold holds out. `x` is what training_features() gave.
  [[nodiscard]] Features held_out_features(Index fold, const Features& x) const;

  [[nodiscard]] double score(Index fold, const Answers& answers) const { return score_rows(held_out_[fold], answers); }
  // Whether some fold is one row, or lacks a class. The mean of the folds' scores then misleads, and the held-out
  // answers of all the folds are scored together.
  [[nodiscard]] bool pools() const { return pools_; }
  [[nodiscard]] double pooled_score(std::span<const Answers> by_fold) const;
  [[nodiscard]] const RowSplit& split() const { return training_.split; }

 private:
  void choose_pooling(std::span<const std::vector<Index>> strata);
  [[nodiscard]] double score_rows(std::span<const Index> rows, const Answers& answers) const;

  Training& training_;
  Metric metric_;
  std::vector<double> y_;
  std::vector<double> weights_;
  std::vector<Index> fold_of_;
  std::vector<std::vector<Index>> held_out_;
  std::vector<double> classes_;
  bool keeps_every_class_ = true;
  bool pools_ = false;
  bool refills_holes_;
};

}  // namespace gramian::detail
