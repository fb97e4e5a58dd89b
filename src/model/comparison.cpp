#include "model/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <gramian/predict.hpp>
#include <numeric>

#include "common/rows.hpp"
#include "data/model_body.hpp"
#include "model/decision_rule.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// The constant with the least absolute error.
double weighted_median(const Truth& truth) {
  std::vector order = first_numbers(std::ssize(truth.y));
  std::ranges::sort(order, {}, [&](Index k) { return truth.y[k]; });
  double left = std::accumulate(truth.weights.begin(), truth.weights.end(), 0.0) / 2;
  for (const Index k : order) {
    left -= truth.weights[k];
    if (left <= 0) return truth.y[k];
  }
  return NAN;
}

}  // namespace

const TargetStore& host_targets(const Targets& y) {
  const TargetStore& store = DataAccess::store(y);
  if (store.values.on_device || store.weights.on_device) fail<OptionError>("scores take targets in host memory");
  return store;
}

auto Comparison::decision_taker(const Model& model) {
  return [this, rule = DecisionRule(ModelBody::of(model)), has_chances = model.has_probabilities(), row = Index{0},
          k = std::size_t{0}](std::span<const double> values) mutable {
    if (const Index own = row++; k == places_.size() || places_[k] != own) return;
    const auto actual = static_cast<std::size_t>(truth_.y[k++]);
    if (positions_.size() == 2) decisions_.push_back(values[0]);
    if (has_chances) chances_.push_back(actual < positions_.size() ? rule.probabilities(values)[actual] : 0);
  };
}

Comparison::Comparison(const Model& model, std::span<const double> predictions, const Targets& y,
                       std::span<const double> decision_values) {
  take_targets(model, y, std::ssize(predictions));
  take_predictions(model, predictions);
  if (positions_.empty() || decision_values.empty()) return;
  if (std::ssize(decision_values) != y.size() * model.outputs())
    fail("{} for {}", counted(std::ssize(decision_values), "decision value"), counted(y.size(), "target"));
  auto take = decision_taker(model);
  for (; !decision_values.empty(); decision_values = decision_values.subspan(model.outputs()))
    take(decision_values.first(model.outputs()));
}

Comparison::Comparison(Context& context, const Model& model, const Features& x, const Targets& y,
                       const Control& control) {
  take_targets(model, y, x.rows() * (model.classes().empty() ? model.outputs() : 1));
  if (positions_.size() != 2 && !model.has_probabilities()) {
    take_predictions(model, predict(context, model, x, control));
    return;
  }
  std::vector<double> predictions;
  DecisionRule rule(ModelBody::of(model));
  auto take = decision_taker(model);
  const auto take_both = [&](std::span<const double> values) {
    predictions.push_back(rule.answer(values));
    take(values);
  };
  stream_decision_values(context, model, x, take_both, control);
  take_predictions(model, predictions);
}

void Comparison::take_targets(const Model& model, const Targets& y, Index predictions) {
  const TargetStore& store = host_targets(y);
  positions_.resize(ModelBody::of(model).schema.classes.size());
  std::iota(positions_.begin(), positions_.end(), 0);
  truth_.classes = positions_;
  columns_ = positions_.empty() ? model.outputs() : 1;
  if (predictions != y.size() * columns_ || (predictions > 0 && store.values.columns() != columns_)) {
    fail("cannot score {} against {}", counted(predictions, "prediction"),
         counted(y.size() * store.values.columns(), "target"));
  }
  if (positions_.empty() && store.text) fail("a regression cannot be scored against text");
  const std::vector actual = positions_.empty() ? std::vector<Index>{} : true_classes(model, y);
  for (Index k = 0; k < predictions; ++k) {
    const Index row = k / columns_;
    const double weight = store.weights.columns() > 0 ? store.weights(row, 0) : 1;
    if (weight == 0) continue;
    const double value = store.values(row, k % columns_);
    if (!std::isfinite(value)) fail("y({}, {}) is {}; every number must be finite", row, k % columns_, value);
    places_.push_back(k);
    truth_.weights.push_back(weight);
    truth_.y.push_back(positions_.empty() ? value : static_cast<double>(actual[row]));
  }
}

void Comparison::take_predictions(const Model& model, std::span<const double> predictions) {
  answers_ = gather(predictions, places_);
  const std::vector<double>& values = ModelBody::of(model).schema.class_values;
  if (values.empty()) return;
  for (double& answer : answers_) {
    // A number that is no class of the model is simply a wrong answer.
    const auto found = std::ranges::lower_bound(values, answer);
    answer = found != values.end() && *found == answer ? static_cast<double>(found - values.begin()) : -1;
  }
}

void Comparison::join(const RowSplit& split) {
  for (Index& place : places_) place += split.own().first * columns_;
  places_ = split.join(std::move(places_));
  for (std::vector<double>* list : {&truth_.y, &truth_.weights, &answers_, &decisions_, &chances_})
    *list = split.join(std::move(*list));
  if (places_.empty()) fail("there is no row with a target to score");
}

double Comparison::score(Metric metric) const {
  if (metric != Metric::auc) return measure(metric, truth_, answers_);
  return positions_.size() == 2 && is_complete(decisions_) ? measure(metric, truth_, decisions_) : NAN;
}

Scores Comparison::scores() const {
  Scores found{.rows = std::ssize(places_) / columns_};
  if (positions_.empty()) {
    found.rmse = score(Metric::rmse);
    found.mae = score(Metric::mae);
    found.r_squared = score(Metric::r_squared);
    for (std::size_t k = 0; k < answers_.size(); ++k) {
      const double error = std::abs(answers_[k] - truth_.y[k]);
      if (k == 0 || error > found.max_error)
        std::tie(found.max_error, found.worst_row) = std::pair{error, places_[k] / columns_};
    }
    return found;
  }
  found.accuracy = score(Metric::accuracy);
  found.balanced_accuracy = score(Metric::balanced_accuracy);
  found.f1 = score(Metric::f1);
  found.auc = score(Metric::auc);
  if (is_complete(chances_)) found.log_loss = log_loss(truth_, chances_);
  found.confusion.assign(positions_.size(), std::vector<Index>(positions_.size()));
  for (std::size_t k = 0; k < answers_.size(); ++k) {
    if (answers_[k] < 0) fail<OptionError>("prediction {} is not a class of this model", places_[k]);
    const auto actual = static_cast<Index>(truth_.y[k]);
    if (actual == std::ssize(found.confusion)) found.confusion.emplace_back(positions_.size());
    ++found.confusion[actual][static_cast<Index>(answers_[k])];
  }
  return found;
}

double Comparison::score_of_constant(Metric metric, double answer) const {
  return measure(metric, truth_, std::vector(truth_.y.size(), answer));
}

Scores Comparison::constant_scores() const {
  Scores found{.rows = std::ssize(places_) / columns_};
  const double total = std::accumulate(truth_.weights.begin(), truth_.weights.end(), 0.0);
  if (positions_.empty()) {
    const double mean = std::inner_product(truth_.y.begin(), truth_.y.end(), truth_.weights.begin(), 0.0) / total;
    found.rmse = score_of_constant(Metric::rmse, mean);
    found.mae = score_of_constant(Metric::mae, weighted_median(truth_));
    if (!std::isnan(score(Metric::r_squared))) found.r_squared = 0;
    return found;
  }
  // The last is for the labels that the model lacks.
  std::vector<double> shares(positions_.size() + 1);
  for (std::size_t k = 0; k < truth_.y.size(); ++k)
    shares[static_cast<Index>(truth_.y[k])] += truth_.weights[k] / total;
  shares.back() = 0;
  const auto commonest = static_cast<double>(std::ranges::max_element(shares) - shares.begin());
  found.accuracy = score_of_constant(Metric::accuracy, commonest);
  found.balanced_accuracy = score_of_constant(Metric::balanced_accuracy, commonest);
  found.f1 = score_of_constant(Metric::f1, positions_.size() == 2 ? 1 : commonest);
  if (positions_.size() == 2 && is_complete(decisions_) && shares[1] > 0 && found.accuracy < 1) found.auc = 0.5;
  if (!is_complete(chances_)) return found;
  std::vector chances = truth_.y;
  for (double& chance : chances) chance = shares[static_cast<Index>(chance)];
  found.log_loss = log_loss(truth_, chances);
  return found;
}

std::vector<RocPoint> Comparison::roc_curve() const { return roc_points(truth_, decisions_); }

}  // namespace gramian::detail
