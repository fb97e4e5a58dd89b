#include <algorithm>
#include <cmath>
#include <gramian/predict.hpp>

#include "common/rows.hpp"
#include "data/model_body.hpp"
#include "data/statistics.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

using detail::ModelBody;

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

// One row's prediction from its outputs. `votes` has a place for each class.
double answer(const ModelBody& body, std::span<const double> outputs, std::span<int> votes) {
  if (votes.empty()) return outputs[0];
  std::ranges::fill(votes, 0);
  auto output = outputs.begin();
  for (Index a = 0; a < std::ssize(votes); ++a) {
    for (Index b = a + 1; b < std::ssize(votes); ++b) ++votes[*output++ > 0 ? b : a];
  }
  return body.schema.class_values[std::ranges::max_element(votes) - votes.begin()];
}

// Calls use(outputs) for each row in turn.
template <class Use>
void score_rows(Context& context, const ModelBody& body, const Features& x, const Control& control, const Use& use) {
  body.schema.require_match(x);
  if (x.rows() == 0) return;
  Index row = 0;
  const auto sink = [&](std::span<const double> outputs) {
    for (; !outputs.empty(); outputs = outputs.subspan(body.outputs()), ++row) {
      if (!all_finite(outputs.first(body.outputs()))) fail("the prediction for row {} (from 1) overflows", row + 1);
      use(outputs.first(body.outputs()));
    }
  };
  body.score(detail::Runtime::of(context), x.values(), sink, detail::watch_stage(control, "predicting"));
}

}  // namespace

std::vector<double> predict(Context& context, const Model& model, const Features& x, const Control& control) {
  const ModelBody& body = ModelBody::of(model);
  std::vector<double> answers;
  answers.reserve(x.rows());
  std::vector<int> votes(model.classes().size());
  score_rows(context, body, x, control, [&](auto outputs) { answers.push_back(answer(body, outputs, votes)); });
  return answers;
}

std::vector<double> decision_values(Context& context, const Model& model, const Features& x, const Control& control) {
  detail::require_memory(sizeof(double) * static_cast<double>(x.rows()) * static_cast<double>(model.outputs()),
                         "the decision values");
  std::vector<double> values;
  values.reserve(x.rows() * model.outputs());
  score_rows(context, ModelBody::of(model), x, control,
             [&](auto outputs) { values.insert(values.end(), outputs.begin(), outputs.end()); });
  return values;
}

std::vector<double> decide(const Model& model, std::span<const double> decision_values) {
  if (std::ssize(decision_values) % model.outputs() != 0) {
    fail<OptionError>("{} decision values are not whole rows of {}", decision_values.size(), model.outputs());
  }
  std::vector<double> answers;
  std::vector<int> votes(model.classes().size());
  for (; !decision_values.empty(); decision_values = decision_values.subspan(model.outputs())) {
    answers.push_back(answer(ModelBody::of(model), decision_values, votes));
  }
  return answers;
}

const std::string& label(const Model& model, double prediction) {
  const detail::Schema& schema = ModelBody::of(model).schema;
  const auto found = std::ranges::lower_bound(schema.class_values, prediction);
  if (found == schema.class_values.end() || *found != prediction) {
    fail<OptionError>("{} is not a class of this model", prediction);
  }
  return schema.classes[found - schema.class_values.begin()];
}

double score(const Model& model, std::span<const double> predictions, const Targets& y) {
  const detail::Schema& schema = ModelBody::of(model).schema;
  const detail::TargetStore& truth = detail::DataAccess::store(y);
  if (std::ssize(predictions) != y.size() || y.size() == 0) {
    fail("cannot score {} against {}", counted(std::ssize(predictions), "prediction"), counted(y.size(), "target"));
  }
  if (schema.classes.empty() && truth.text) fail("a regression cannot be scored against text");
  detail::require_finite(truth.view.as_column(), "y");
  double sum = 0;
  for (Index row = 0; row < y.size(); ++row) {
    if (schema.classes.empty()) {
      sum += std::pow(predictions[row] - truth.view[row], 2);
    } else if (schema.text_classes || truth.text) {
      sum += label(model, predictions[row]) == spelling(truth, truth.view[row]) ? 1 : 0;
    } else {
      sum += predictions[row] == truth.view[row] ? 1 : 0;
    }
  }
  const double mean = sum / static_cast<double>(y.size());
  return schema.classes.empty() ? std::sqrt(mean) : mean;
}

struct RowPredictor::State {
  Model model;
  std::unique_ptr<detail::RowScorer> scorer = ModelBody::of(model).row_scorer();
  std::vector<double> outputs = std::vector<double>(model.outputs());
  std::vector<int> votes = std::vector<int>(model.classes().size());
};

RowPredictor::RowPredictor(const Model& model) : state_(new State{model}) {}
RowPredictor::RowPredictor(RowPredictor&& other) noexcept = default;
RowPredictor& RowPredictor::operator=(RowPredictor&& other) noexcept = default;
RowPredictor::~RowPredictor() = default;

std::span<const double> RowPredictor::decision_values(VectorView row) {
  if (const Index features = std::ssize(state_->model.features()); row.size() != features) {
    fail("the model has {}, and the row has {}", counted(features, "feature"), row.size());
  }
  detail::require_finite(as_row(row), "row");
  state_->scorer->score(row, state_->outputs);
  if (!all_finite(state_->outputs)) fail("the prediction for this row overflows");
  return state_->outputs;
}

double RowPredictor::predict(VectorView row) {
  return answer(ModelBody::of(state_->model), decision_values(row), state_->votes);
}

}  // namespace gramian
