// A model applied to rows, with all that `inspect` and `plot` say about each.
#pragma once

#include <cmath>
#include <gramian/gramian.hpp>
#include <vector>

#include "options/model_options.hpp"

namespace gramian::cli {

using detail::Kind;

inline Kind kind_of(const Model& model) { return detail::kind_named(model.kind()); }
inline bool has_margin(const Model& model) { return detail::has_margin(kind_of(model)); }
// Whether the model's outputs are a score for each class, and not one for each pair.
inline bool has_class_scores(const Model& model) { return model.classes().size() > 2 && !is_svm(kind_of(model)); }
// The name of the target's column, or "y".
inline std::string target_name(const Model& model) {
  return std::string(model.target().empty() ? "y" : model.target());
}
// The two classes of each output of an SVM.
std::vector<std::pair<Index, Index>> class_pairs(const Model& model);

// Whether there is room for the decision values of so many rows.
bool can_hold_decisions(const Model& model, Index rows);
// Whether there is a target for each prediction. So there is where a rank has no rows.
inline bool can_be_scored(const Model& model, const Data& data) {
  return data.y.size() == data.x.rows() * (model.classes().empty() ? model.outputs() : 1);
}
// The scores of these answers, on every rank. If the ranks' rows were too many to hold their decision values, the
// log-loss takes a second pass.
Evaluation score_answers(Context& context, const Model& model, const Data& data, std::span<const double> answers,
                         std::span<const double> decisions, Index all_rows);

struct Outcome {
  // It borrows the model and the rows.
  Outcome(Context& context, const Model& fitted, const Data& rows, const Control& control);

  [[nodiscard]] bool has_targets() const { return data.y.size() > 0; }
  [[nodiscard]] bool has_target(Index row) const { return has_targets() && !std::isnan(data.y.values()[row]); }
  // Needs: a model of one output.
  [[nodiscard]] double f(Index row) const { return decisions[row]; }
  [[nodiscard]] bool is_training_data() const { return could_be_training_rows(model, decisions, data.y); }

  const Model& model;
  const Data& data;
  // Empty for a classifier whose pairs and rows are too many to hold a value for each.
  std::vector<double> decisions;
  std::vector<double> answers;
  // For a classifier, each row's class, as true_classes() gives it. With no target, the predicted one.
  std::vector<Index> classes;
};

}  // namespace gramian::cli
