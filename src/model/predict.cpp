#include <algorithm>
#include <cmath>
#include <gramian/predict.hpp>

#include "common/rows.hpp"
#include "data/model_body.hpp"
#include "data/statistics.hpp"
#include "model/decision_rule.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

using detail::DecisionRule;
using detail::ModelBody;

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

void require_room(const Features& x, Index width, std::string_view what) {
  detail::require_memory(sizeof(double) * static_cast<double>(x.rows()) * static_cast<double>(width), what);
}

// Calls use(outputs) for each row in turn.
template <class Use>
void score_rows(Context& context, const ModelBody& body, const Features& x, const Control& control, const Use& use,
                decltype(&ModelBody::score) score = &ModelBody::score) {
  const detail::FeatureStore& store = detail::DataAccess::store(x);
  body.schema.require_match(store);
  if (x.rows() == 0) return;
  Index row = 0;
  Index used = 0;
  const auto sink = [&](std::span<const double> outputs) {
    for (; !outputs.empty(); outputs = outputs.subspan(body.outputs()), used = std::max(used, ++row)) {
      if (row < used) continue;  // a GPU scored it, and then ran out of memory
      if (!all_finite(outputs.first(body.outputs()))) fail("{}: the prediction overflows", store.place(row));
      use(outputs.first(body.outputs()));
    }
  };
  detail::Runtime& runtime = detail::Runtime::of(context);
  runtime.with_fallback([&] {
    row = 0;
    (body.*score)(runtime, store, sink, detail::watch_stage(control, "predicting"));
  });
  require_intact(store);
}

const ModelBody& body_for(const Model& model, std::span<const double> decision_values) {
  const ModelBody& body = ModelBody::of(model);
  if (std::ssize(decision_values) % body.outputs() != 0)
    fail<OptionError>("{} decision values are not whole rows of {}", decision_values.size(), body.outputs());
  return body;
}

}  // namespace

std::vector<double> predict(Context& context, const Model& model, const Features& x, const Control& control) {
  if (model.classes().empty()) return decision_values(context, model, x, control);
  const ModelBody& body = ModelBody::of(model);
  std::vector<double> answers;
  answers.reserve(x.rows());
  DecisionRule rule(body);
  score_rows(
      context, body, x, control, [&](auto outputs) { answers.push_back(rule.answer(outputs)); },
      body.has_probabilities() ? &ModelBody::score : &ModelBody::score_signs);
  return answers;
}

std::vector<double> decision_values(Context& context, const Model& model, const Features& x, const Control& control) {
  require_room(x, model.outputs(), "the outputs");
  std::vector<double> values;
  values.reserve(x.rows() * model.outputs());
  score_rows(context, ModelBody::of(model), x, control,
             [&](auto outputs) { values.insert(values.end(), outputs.begin(), outputs.end()); });
  return values;
}

void stream_decision_values(Context& context, const Model& model, const Features& x,
                            const std::function<void(std::span<const double>)>& take, const Control& control) {
  score_rows(context, ModelBody::of(model), x, control, take);
}

std::vector<double> probabilities(Context& context, const Model& model, const Features& x, const Control& control) {
  const ModelBody& body = ModelBody::of(model);
  DecisionRule rule(body);
  rule.require_probabilities();
  const Index classes = std::ssize(model.classes());
  require_room(x, classes, "the probabilities");
  std::vector<double> shares(x.rows() * classes);
  Index row = 0;
  score_rows(context, body, x, control,
             [&](auto outputs) { std::ranges::copy(rule.probabilities(outputs), &shares[row++ * classes]); });
  return shares;
}

std::vector<Interval> prediction_intervals(Context& context, const Model& model, const Features& x, double level,
                                           const Control& control) {
  if (!(level > 0 && level < 1))
    fail<OptionError>("the interval's level must lie between 0 and 1, as 0.95 does; got {}", level);
  const std::vector values = decision_values(context, model, x, control);
  if (values.empty()) return {};
  const std::vector widths = ModelBody::of(model).half_widths(
      detail::Runtime::of(context), detail::DataAccess::store(x), level, detail::watch_stage(control, "intervals"));
  std::vector<Interval> intervals(values.size());
  std::ranges::transform(values, widths, intervals.begin(),
                         [](double value, double width) { return Interval{value, value - width, value + width}; });
  return intervals;
}

std::vector<double> decide(const Model& model, std::span<const double> decision_values) {
  const ModelBody& body = body_for(model, decision_values);
  if (model.classes().empty()) return {decision_values.begin(), decision_values.end()};
  std::vector<double> answers;
  DecisionRule rule(body);
  for (; !decision_values.empty(); decision_values = decision_values.subspan(model.outputs())) {
    answers.push_back(rule.answer(decision_values.first(model.outputs())));
  }
  return answers;
}

std::vector<double> decide(const Model& model, std::span<const double> decision_values, double threshold) {
  const ModelBody& body = body_for(model, decision_values);
  const std::vector<double>& classes = body.schema.class_values;
  if (classes.size() != 2) fail("a threshold takes a model of two classes, and this one has {}", classes.size());
  if (!std::isfinite(threshold)) fail<OptionError>("the threshold must be a finite number; got {}", threshold);
  if (body.has_probabilities() && (threshold < 0 || threshold > 1))
    fail("this model's threshold is a probability, from 0 to 1; got {}", threshold);
  std::vector<double> answers;
  answers.reserve(decision_values.size());
  DecisionRule rule(body);
  for (const double& f : decision_values)
    answers.push_back(classes[(body.has_probabilities() ? rule.probabilities({&f, 1})[1] : f) > threshold ? 1 : 0]);
  return answers;
}

std::vector<double> to_probabilities(const Model& model, std::span<const double> decision_values) {
  DecisionRule rule(body_for(model, decision_values));
  rule.require_probabilities();
  std::vector<double> shares;
  for (; !decision_values.empty(); decision_values = decision_values.subspan(model.outputs()))
    std::ranges::copy(rule.probabilities(decision_values.first(model.outputs())), std::back_inserter(shares));
  return shares;
}

const std::string& label(const Model& model, double prediction) {
  const detail::Schema& schema = ModelBody::of(model).schema;
  const auto found = std::ranges::lower_bound(schema.class_values, prediction);
  if (found == schema.class_values.end() || *found != prediction) {
    fail<OptionError>("{} is not a class of this model", prediction);
  }
  return schema.classes[found - schema.class_values.begin()];
}

struct RowPredictor::State {
  Model model;
  std::unique_ptr<detail::RowScorer> scorer = ModelBody::of(model).row_scorer();
  std::vector<double> outputs = std::vector<double>(model.outputs());
  DecisionRule rule{ModelBody::of(model)};
  std::span<const double> fills = ModelBody::of(model).schema.fills;
  // A row, with its holes filled.
  std::vector<double> filled = std::vector<double>(fills.size());
};

RowPredictor::RowPredictor(const Model& model) : state_(new State{model}) {}
RowPredictor::RowPredictor(RowPredictor&& other) noexcept = default;
RowPredictor& RowPredictor::operator=(RowPredictor&& other) noexcept = default;
RowPredictor::~RowPredictor() = default;

std::span<const double> RowPredictor::decision_values(VectorView row) {
  if (const Index features = std::ssize(state_->model.features()); row.size() != features) {
    fail("the model has {}, and the row has {}", counted(features, "feature"), row.size());
  }
  if (!state_->fills.empty()) {
    for (Index c = 0; c < row.size(); ++c) state_->filled[c] = std::isnan(row[c]) ? state_->fills[c] : row[c];
    row = state_->filled;
  }
  for (Index c = 0; c < row.size(); ++c) {
    if (!std::isfinite(row[c])) fail("row(0, {}) is {}; every number must be finite", c, row[c]);
  }
  state_->scorer->score(row, state_->outputs, {});
  if (!all_finite(state_->outputs)) fail("the prediction for this row overflows, or a term is not defined there");
  return state_->outputs;
}

double RowPredictor::predict(VectorView row) { return state_->rule.answer(decision_values(row)); }

std::span<const double> RowPredictor::probabilities(VectorView row) {
  state_->rule.require_probabilities();
  return state_->rule.probabilities(decision_values(row));
}

}  // namespace gramian
