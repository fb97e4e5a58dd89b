#pragma once

#include <string>
#include <vector>

#include "svm/formulation.hpp"
#include "training/training.hpp"

namespace gramian::detail {

// What an SVM has to learn: an output for each pair of classes, or one for all the rows.
class Outputs {
 public:
  // It sets the schema's classes, and refuses a ν that some pair cannot meet.
  Outputs(Training& training, const SvmOptions& options);

  [[nodiscard]] Index count() const { return std::ssize(pairs_); }
  [[nodiscard]] Index rows_of(Index output) const;
  [[nodiscard]] Examples examples(Index output) const;
  // Names an output for a message: classes "a" and "b".
  [[nodiscard]] std::string name(Index output) const;

  // The rows of each class. A regression, or one-class, has all its rows in one list.
  [[nodiscard]] const std::vector<std::vector<Index>>& members() const { return members_; }
  [[nodiscard]] std::pair<Index, Index> classes_of(Index output) const { return pairs_[output]; }

 private:
  void divide_into_classes(Training& training, const ClassWeights& given);
  void require_feasible(double nu) const;

  const Training& training_;
  std::vector<double> weights_;
  std::vector<double> targets_;
  std::vector<std::vector<Index>> members_;
  std::vector<double> class_weights_;
  // Without classes, the one pair is {0, 0}.
  std::vector<std::pair<Index, Index>> pairs_;
};

}  // namespace gramian::detail
