#include "cli/report/outcome.hpp"

namespace gramian::cli {

std::vector<std::pair<Index, Index>> class_pairs(const Model& model) {
  std::vector<std::pair<Index, Index>> pairs;
  for (Index a = 0; a < std::ssize(model.classes()); ++a) {
    for (Index b = a + 1; b < std::ssize(model.classes()); ++b) pairs.emplace_back(a, b);
  }
  return pairs;
}

Outcome::Outcome(Context& context, const Model& fitted, const Data& rows, const Control& control)
    : model(fitted),
      data(rows),
      decisions(decision_values(context, fitted, rows.x, control)),
      answers(decide(fitted, decisions)) {
  if (model.classes().empty()) return;
  classes = has_targets() ? true_classes(model, data.y) : predicted_classes(model, answers);
}

}  // namespace gramian::cli
