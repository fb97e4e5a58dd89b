#include <algorithm>
#include <cstdlib>
#include <gramian/predict.hpp>
#include <numeric>

#include "data/model_body.hpp"
#include "libsvm/bridge.hpp"
#include "svm/calibration.hpp"

namespace gramian::libsvm {

using detail::ModelBody;

Context open_context(Index memory) {
  const char* device = secure_getenv("GRAMIAN_DEVICE");
  return Context(device != nullptr && *device != '\0' ? device : "auto", {.memory = memory});
}

detail::IndexedRows copy_nodes(Rows rows) {
  detail::IndexedRows copy;
  for (const svm_node* node : rows) {
    for (Index last = -1; node->index != -1; last = node++->index) {
      if (node->index <= last)
        fail("row {}: the indices must ascend from 0 up, and {} follows {}", copy.rows() + 1, node->index, last);
      if (!std::isfinite(node->value)) fail("row {}: feature {} is {}", copy.rows() + 1, node->index, node->value);
      copy.entries.push_back({node->index, node->value});
    }
    copy.starts.push_back(std::ssize(copy.entries));
  }
  return copy;
}

Predictor::Predictor(LibsvmModel model) {
  auto vectors = std::exchange(model.vectors, {});
  auto coefficients = std::exchange(model.coefficients, {});
  head_ = model;
  if (model.classes < 2) return;
  std::iota(model.labels.begin(), model.labels.end(), 0);
  model.prob_a.clear();
  model.vectors = std::move(vectors);
  model.coefficients = std::move(coefficients);
  columns_ = detail::IndexMap::of(ModelBody::of(model_.emplace(std::move(model).convert())).schema);
}

void Predictor::to_libsvm_signs(std::span<double> values) const {
  if (head_.classifies()) std::ranges::transform(values, values.begin(), std::negate{});
}

void Predictor::decision_values(svm_node* row, std::span<double> values) const {
  if (!model_) return;
  std::vector<double> features(columns_.columns());
  const detail::Unseen unseen =
      columns_.read(copy_nodes({&row, 1}).entries, [&](Index c, double value) { features[c] = value; });
  ModelBody::of(*model_).row_scorer()->score(features, values, unseen);
  to_libsvm_signs(values);
}

std::vector<double> Predictor::decision_values(Rows rows) const {
  if (!model_) return {};
  detail::IndexedRows copy = copy_nodes(rows);
  Context context = open_context();
  std::vector values =
      gramian::decision_values(context, *model_, detail::DataAccess::adopt(columns_.store({&copy, 1}, 1, "the rows")));
  to_libsvm_signs(values);
  return values;
}

double answer(const LibsvmModel& model, std::span<const double> values, double* probabilities) {
  if (model.type == ONE_CLASS) {
    if (const std::vector<double>& marks = model.density_marks; probabilities != nullptr && !marks.empty()) {
      const auto tenths = static_cast<double>(std::ranges::upper_bound(marks, values[0]) - marks.begin());
      probabilities[0] = std::clamp(tenths / 10, 0.001, 0.999);
      probabilities[1] = 1 - probabilities[0];
    }
    return values[0] > 0 ? 1 : -1;
  }
  if (!model.classifies()) return values[0];
  std::vector<double> shares(model.classes);
  if (probabilities != nullptr && !model.prob_a.empty() && !model.prob_b.empty()) {
    std::vector<double> sigmoids;
    for (Index pair = 0; pair < std::ssize(model.prob_b); ++pair)
      sigmoids.insert(sigmoids.end(), {model.prob_a[pair], model.prob_b[pair]});
    std::vector<double> scratch(model.classes * model.classes);
    detail::couple(values, sigmoids, scratch, shares);
    std::ranges::copy(shares, probabilities);
  } else {
    auto value = values.begin();
    for (Index a = 0; a < model.classes; ++a) {
      for (Index b = a + 1; b < model.classes; ++b) ++shares[*value++ > 0 ? a : b];
    }
  }
  return model.labels[std::ranges::max_element(shares) - shares.begin()];
}

}  // namespace gramian::libsvm
