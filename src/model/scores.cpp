#include <algorithm>
#include <cmath>
#include <gramian/evaluation.hpp>
#include <gramian/explanation.hpp>
#include <gramian/predict.hpp>
#include <gramian/scores.hpp>
#include <map>

#include "data/model_body.hpp"
#include "model/comparison.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

using detail::Comparison;
using detail::host_targets;
using detail::ModelBody;

void require_row_each(const Model& model, std::span<const double> decision_values, const Targets& y) {
  if (std::ssize(decision_values) == y.size() * model.outputs()) return;
  fail("{} for {}", counted(std::ssize(decision_values), "decision value"), counted(y.size(), "target"));
}

void require_predictions(std::span<const double> predictions, const Targets& y) {
  if (predictions.empty()) fail("cannot score 0 predictions against {}", counted(y.size(), "target"));
}

// The arguments make a Comparison of this rank's `rows`.
template <class... Arguments>
Evaluation evaluate_together(Context& context, Index rows, Arguments&... arguments) {
  return detail::on_every_rank(context, [&]() -> Evaluation {
    Comparison compared(arguments...);
    compared.join(detail::RowSplit(detail::Runtime::of(context), true, rows));
    return {compared.scores(), compared.constant_scores()};
  });
}

}  // namespace

std::vector<Index> true_classes(const Model& model, const Targets& y) {
  const detail::Schema& schema = ModelBody::of(model).schema;
  const detail::TargetStore& store = host_targets(y);
  std::map<double, Index> position_of;
  std::vector<Index> positions(y.size(), std::ssize(schema.classes));
  for (Index row = 0; row < y.size(); ++row) {
    const double value = store.values(row, 0);
    if (std::isnan(value)) continue;
    const auto [entry, is_new] = position_of.try_emplace(value);
    if (is_new) {
      entry->second = schema.text_classes || store.text
                          ? std::ranges::find(schema.classes, spelling(store, value)) - schema.classes.begin()
                          : std::ranges::find(schema.class_values, value) - schema.class_values.begin();
    }
    positions[row] = entry->second;
  }
  return positions;
}

std::vector<Index> predicted_classes(const Model& model, std::span<const double> predictions) {
  std::vector<Index> positions(predictions.size());
  std::ranges::transform(predictions, positions.begin(),
                         [&](double prediction) { return &label(model, prediction) - model.classes().data(); });
  return positions;
}

double score(const Model& model, std::span<const double> predictions, const Targets& y) {
  require_predictions(predictions, y);
  return Comparison(model, predictions, y).score(model.classes().empty() ? Metric::rmse : Metric::accuracy);
}

Scores scores(const Model& model, std::span<const double> predictions, const Targets& y,
              std::span<const double> decision_values) {
  require_predictions(predictions, y);
  return Comparison(model, predictions, y, decision_values).scores();
}

Evaluation evaluate(Context& context, const Model& model, const Features& x, const Targets& y, const Control& control) {
  return evaluate_together(context, x.rows(), context, model, x, y, control);
}

Evaluation evaluate(Context& context, const Model& model, std::span<const double> predictions, const Targets& y,
                    std::span<const double> decision_values) {
  return evaluate_together(context, y.size(), model, predictions, y, decision_values);
}

std::vector<RocPoint> roc_curve(const Model& model, std::span<const double> decision_values, const Targets& y) {
  if (const std::size_t classes = ModelBody::of(model).schema.classes.size(); classes != 2)
    fail("the ROC curve takes a model of two classes, and this one has {}", classes);
  std::vector curve = Comparison(model, decide(model, decision_values), y, decision_values).roc_curve();
  if (std::isnan(curve[0].false_positive_rate + curve[0].true_positive_rate))
    fail("the ROC curve takes rows of both classes");
  return curve;
}

bool could_be_training_rows(const Model& model, std::span<const double> decision_values, const Targets& y) {
  // Rows of other data miss by a good part of the margin, which is 1, so the test can afford to be this lenient.
  constexpr double least_slack = 0.05;
  const detail::Kind kind = ModelBody::of(model).kind;
  const std::span rows = model.support_rows();
  if (!is_svm(kind) || rows.empty() || rows.back() >= std::ssize(decision_values) / model.outputs()) return false;
  if (kind != detail::Kind::one_class && rows.back() >= y.size()) return false;
  const double slack = std::max(least_slack, 2 * model.tol().value_or(0));
  const std::vector classes = classifies(kind) ? true_classes(model, y) : std::vector<Index>{};
  std::pair<Index, Index> pair{0, 1};
  for (Index output = 0; output < model.outputs(); ++output) {
    const auto [vectors, coefficients] = model.dual(output);
    for (Index k = 0; k < std::ssize(vectors); ++k) {
      const Index row = rows[vectors[k]];
      const double side = coefficients[k] > 0 ? 1 : -1;
      const double edge = classifies(kind) ? side : regresses(kind) ? y.values()[row] : 0;
      if (side * (decision_values[(row * model.outputs()) + output] - edge) > slack) return false;
      if (classifies(kind) && classes[row] != (side > 0 ? pair.second : pair.first)) return false;
    }
    if (++pair.second == std::ssize(model.classes())) pair = {pair.first + 1, pair.first + 2};
  }
  return true;
}

std::vector<MarginClass> margin_classes(const Model& model, std::span<const double> decision_values, const Targets& y) {
  // About what float32 leaves of an f(x) near 1, for a fit whose tolerance is smaller or not known.
  constexpr double least_band = 1e-6;
  if (!has_margin(ModelBody::of(model).kind) || model.outputs() != 1)
    fail<OptionError>("margin classes take an svc, nu-svc or hard-margin model of two classes");
  require_row_each(model, decision_values, y);
  const std::vector classes = true_classes(model, y);
  const auto margin = [&](Index row) { return classes[row] == 1 ? decision_values[row] : -decision_values[row]; };
  // The solver leaves the rows on the margin within tol of it. A nu-svc then rescales f, and that error with it, which
  // shows in how far its support vectors overshoot the margin. Others may fall short by a few times as much.
  double band = std::max(2 * model.tol().value_or(0), least_band);
  if (could_be_training_rows(model, decision_values, y)) {
    for (const Index row : model.support_rows()) band = std::max(band, 3 * (margin(row) - 1));
  }
  std::vector<MarginClass> found(classes.size());
  for (Index row = 0; row < y.size(); ++row) {
    found[row] = classes[row] != (decision_values[row] > 0 ? 1 : 0) ? MarginClass::misclassified
                 : std::abs(margin(row) - 1) <= band                ? MarginClass::on
                 : margin(row) > 1                                  ? MarginClass::outside
                                                                    : MarginClass::inside;
  }
  return found;
}

}  // namespace gramian
