#include <algorithm>
#include <cmath>
#include <gramian/predict.hpp>
#include <gramian/scores.hpp>
#include <map>
#include <numeric>

#include "data/model_body.hpp"
#include "model/metrics.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

using detail::ModelBody;

const detail::TargetStore& host_targets(const Targets& y) {
  const detail::TargetStore& store = detail::DataAccess::store(y);
  if (store.values.on_device || store.weights.on_device) fail<OptionError>("scores take targets in host memory");
  return store;
}

// Predictions beside their targets, for the rows of positive weight. A class is given by its position.
struct Comparison {
  Comparison(const Model& model, std::span<const double> predictions, const Targets& y) {
    const detail::TargetStore& store = host_targets(y);
    const Index columns = store.values.columns();
    if (std::ssize(predictions) != y.size() * columns || predictions.empty()) {
      fail("cannot score {} against {}", counted(std::ssize(predictions), "prediction"),
           counted(y.size() * columns, "target"));
    }
    const bool has_classes = !ModelBody::of(model).schema.classes.empty();
    if (!has_classes && store.text) fail("a regression cannot be scored against text");
    const std::vector actual = has_classes ? true_classes(model, y) : std::vector<Index>{};
    const std::vector<double>& values = ModelBody::of(model).schema.class_values;
    for (Index k = 0; k < std::ssize(predictions); ++k) {
      const Index row = k / columns;
      const double weight = store.weights.columns() > 0 ? store.weights(row, 0) : 1;
      if (weight == 0) continue;
      const double value = store.values(row, k % columns);
      if (!std::isfinite(value)) fail("y({}, {}) is {}; every number must be finite", row, k % columns, value);
      rows.push_back(row);
      truth.weights.push_back(weight);
      truth.y.push_back(has_classes ? static_cast<double>(actual[row]) : value);
      // A number that is no class of the model is simply a wrong answer.
      const auto found = std::ranges::lower_bound(values, predictions[k]);
      const bool is_class = found != values.end() && *found == predictions[k];
      answers.push_back(!has_classes ? predictions[k] : is_class ? static_cast<double>(found - values.begin()) : -1);
    }
  }

  detail::Truth truth;
  std::vector<double> answers;
  std::vector<Index> rows;
};

Scores regression_scores(const Comparison& compared) {
  const auto& [truth, answers, rows] = compared;
  Scores found{.rmse = measure(Metric::rmse, truth, answers),
               .mae = measure(Metric::mae, truth, answers),
               .r_squared = measure(Metric::r_squared, truth, answers)};
  for (std::size_t k = 0; k < answers.size(); ++k) {
    const double error = std::abs(answers[k] - truth.y[k]);
    if (k == 0 || error > found.max_error) std::tie(found.max_error, found.worst_row) = std::pair{error, rows[k]};
  }
  return found;
}

Scores class_scores(Comparison compared, Index classes, std::span<const double> decision_values) {
  auto& [truth, answers, rows] = compared;
  std::vector<double> positions(classes);
  std::iota(positions.begin(), positions.end(), 0);
  truth.classes = positions;
  Scores found{.accuracy = measure(Metric::accuracy, truth, answers),
               .balanced_accuracy = measure(Metric::balanced_accuracy, truth, answers),
               .f1 = measure(Metric::f1, truth, answers),
               .confusion = std::vector(classes, std::vector<Index>(classes))};
  for (std::size_t k = 0; k < answers.size(); ++k) {
    if (answers[k] < 0) fail<OptionError>("prediction {} is not a class of this model", rows[k]);
    const auto actual = static_cast<Index>(truth.y[k]);
    if (actual == std::ssize(found.confusion)) found.confusion.emplace_back(classes);
    ++found.confusion[actual][static_cast<Index>(answers[k])];
  }
  if (classes != 2 || decision_values.empty()) return found;
  std::ranges::transform(rows, answers.begin(), [&](Index row) { return decision_values[row]; });
  found.auc = measure(Metric::auc, truth, answers);
  return found;
}

void require_row_each(const Model& model, std::span<const double> decision_values, const Targets& y) {
  if (std::ssize(decision_values) == y.size() * model.outputs()) return;
  fail("{} for {}", counted(std::ssize(decision_values), "decision value"), counted(y.size(), "target"));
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
  const Comparison compared(model, predictions, y);
  return measure(model.classes().empty() ? Metric::rmse : Metric::accuracy, compared.truth, compared.answers);
}

Scores scores(const Model& model, std::span<const double> predictions, const Targets& y,
              std::span<const double> decision_values) {
  Comparison compared(model, predictions, y);
  if (model.classes().empty()) return regression_scores(compared);
  if (!decision_values.empty()) require_row_each(model, decision_values, y);
  return class_scores(std::move(compared), std::ssize(model.classes()), decision_values);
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
