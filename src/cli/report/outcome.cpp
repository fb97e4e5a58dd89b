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
    : model(fitted), data(rows) {
  // 16 MiB, which is also what the library's own work space for predictions takes.
  constexpr Index most_decisions = Index{1} << 21;
  if (model.classes().size() <= 2 || data.x.rows() * model.outputs() <= most_decisions) {
    decisions = decision_values(context, model, data.x, control);
    answers = decide(model, decisions);
  } else {
    answers = predict(context, model, data.x, control);
  }
  if (model.classes().empty()) return;
  classes = has_targets() ? true_classes(model, data.y) : predicted_classes(model, answers);
}

}  // namespace gramian::cli
