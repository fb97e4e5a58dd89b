#include "cli/report/outcome.hpp"

namespace gramian::cli {

std::vector<std::pair<Index, Index>> class_pairs(const Model& model) {
  std::vector<std::pair<Index, Index>> pairs;
  for (Index a = 0; a < std::ssize(model.classes()); ++a) {
    for (Index b = a + 1; b < std::ssize(model.classes()); ++b) pairs.emplace_back(a, b);
  }
  return pairs;
}

bool can_hold_decisions(const Model& model, Index rows) {
  // 16 MiB, which is also what the library's own work space for predictions takes.
  constexpr Index most_decisions = Index{1} << 21;
  return model.classes().size() <= 2 || rows * model.outputs() <= most_decisions;
}

Evaluation score_answers(Context& context, const Model& model, const Data& data, std::span<const double> answers,
                         std::span<const double> decisions, Index all_rows) {
  if (model.has_probabilities() && !can_hold_decisions(model, all_rows))
    return evaluate(context, model, data.x, data.y);
  return evaluate(context, model, answers, data.y, decisions);
}

Outcome::Outcome(Context& context, const Model& fitted, const Data& rows, const Control& control)
    : model(fitted), data(rows) {
  if (can_hold_decisions(model, data.x.rows())) {
    decisions = decision_values(context, model, data.x, control);
    answers = decide(model, decisions);
  } else {
    answers = predict(context, model, data.x, control);
  }
  if (model.classes().empty()) return;
  classes = predicted_classes(model, answers);
  for (Index row = 0; const Index actual : true_classes(model, data.y)) {
    if (has_target(row)) classes[row] = actual;
    ++row;
  }
}

}  // namespace gramian::cli
