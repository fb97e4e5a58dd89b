// A model applied to rows, with all that `inspect` and `plot` say about each.
#pragma once

#include <gramian/gramian.hpp>
#include <vector>

#include "cli/report/model_facts.hpp"

namespace gramian::cli {

// Whether the model's outputs are a score for each class, and not one for each pair.
bool has_class_scores(const Model& model);
// svc, nu-svc and hard-margin.
bool has_margin(const Model& model);
// The classes of each output of an SVM.
std::vector<std::pair<Index, Index>> class_pairs(const Model& model);

// Rows from 1, each in one list.
struct MarginRows {
  std::vector<Index> outside;
  std::vector<Index> on;
  std::vector<Index> inside;
  std::vector<Index> misclassified;
};

struct Outcome {
  // It borrows the first two.
  Outcome(Context& context, const Model& fitted, const Data& rows, const Control& control);

  [[nodiscard]] bool has_targets() const { return data.y.size() > 0; }
  [[nodiscard]] double f(Index row, Index output = 0) const { return decisions[(row * model.outputs()) + output]; }
  // Whether the model's support vectors are these rows, as far as their sides and their decision values can tell.
  [[nodiscard]] bool is_training_data() const;
  // Needs: targets, and a margin between two classes.
  [[nodiscard]] MarginRows margin_rows() const;

  const Model& model;
  const Data& data;
  ModelFacts facts;
  std::vector<double> decisions;
  std::vector<double> answers;
  // For a classifier, each row's class, as true_classes() gives it. With no targets, the predicted one.
  std::vector<Index> classes;
};

}  // namespace gramian::cli
