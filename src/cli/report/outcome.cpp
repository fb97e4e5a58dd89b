#include "cli/report/outcome.hpp"

#include <algorithm>
#include <cmath>

#include "cli/report/scores.hpp"

namespace gramian::cli {

bool has_class_scores(const Model& model) {
  return model.classes().size() > 2 && (model.kind() == "logistic" || model.kind() == "lda");
}

bool has_margin(const Model& model) {
  return model.kind() == "svc" || model.kind() == "nu-svc" || model.kind() == "hard-margin";
}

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
      facts(facts_of(fitted)),
      decisions(decision_values(context, fitted, rows.x, control)),
      answers(decide(fitted, decisions)) {
  if (model.classes().empty()) return;
  classes = has_targets() ? true_classes(model, data.y) : predicted_classes(model, answers);
}

// A support vector lies on its coefficient's side, and no further out than the margin. Other rows soon fail that.
bool Outcome::is_training_data() const {
  const std::span rows = model.support_rows();
  if (rows.empty() || rows.back() >= data.x.rows() || model.kind() == "kernel-ridge") return false;
  if (!has_targets() && model.kind() != "one-class") return false;
  const double slack = std::max(0.05, 2 * facts.tol);
  const std::vector pairs = class_pairs(model);
  for (Index output = 0; output < model.outputs(); ++output) {
    const auto [vectors, coefficients] = model.dual(output);
    for (Index k = 0; k < std::ssize(vectors); ++k) {
      const Index row = rows[vectors[k]];
      const double side = coefficients[k] > 0 ? 1 : -1;
      const double edge = has_margin(model) ? side : model.classes().empty() ? data.y.values()[row] : 0;
      if (side * (f(row, output) - edge) > slack) return false;
      if (has_margin(model) && classes[row] != (side > 0 ? pairs[output].second : pairs[output].first)) return false;
    }
  }
  return true;
}

MarginRows Outcome::margin_rows() const {
  const auto reach = [&](Index row) { return classes[row] == 1 ? f(row) : -f(row); };
  // The solver leaves the rows on the margin within tol of it. nu-svc then rescales f, which its support vectors show.
  double band = std::max(2 * facts.tol, 1e-6);
  if (is_training_data()) {
    for (const Index row : model.support_rows()) band = std::max(band, 3 * (reach(row) - 1));
  }
  MarginRows found;
  for (Index row = 0; row < data.x.rows(); ++row) {
    const bool wrong = classes[row] != (f(row) > 0 ? 1 : 0);
    std::vector<Index>& list = wrong                              ? found.misclassified
                               : std::abs(reach(row) - 1) <= band ? found.on
                               : reach(row) > 1                   ? found.outside
                                                                  : found.inside;
    list.push_back(row + 1);
  }
  return found;
}

}  // namespace gramian::cli
