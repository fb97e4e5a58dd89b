#include "model/decision_rule.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"
#include "svm/calibration.hpp"

namespace gramian::detail {

DecisionRule::DecisionRule(const ModelBody& body)
    : body_(body),
      shares_(body.schema.classes.size()),
      scratch_(body.sigmoids.empty() ? 0 : shares_.size() * shares_.size()) {}

double DecisionRule::answer(std::span<const double> outputs) {
  const std::vector<double>& classes = body_.schema.class_values;
  if (classes.empty()) return outputs[0];
  if (body_.has_scores() && classes.size() > 2) return classes[std::ranges::max_element(outputs) - outputs.begin()];
  if (body_.sigmoids.empty()) {
    std::ranges::fill(shares_, 0);
    const Index count = std::ssize(classes);
    const double* output = outputs.data();
    double* votes = shares_.data();
    for (Index a = 0; a < count; ++a) {
      // Counting the first class's wins apart leaves a loop without branches, which the compiler vectorises.
      Index wins = 0;
      for (Index b = a + 1; b < count; ++b, ++output) {
        votes[b] += *output > 0 ? 1 : 0;
        wins += *output > 0 ? 0 : 1;
      }
      votes[a] += static_cast<double>(wins);
    }
  } else {
    probabilities(outputs);
  }
  return classes[std::ranges::max_element(shares_) - shares_.begin()];
}

void DecisionRule::require_probabilities() const {
  if (body_.has_probabilities()) return;
  fail("this {} model has no probabilities; fit logistic or lda, or calibrate svc or nu-svc with `probability`",
       name_of(body_.kind));
}

std::span<const double> DecisionRule::probabilities(std::span<const double> outputs) {
  if (!body_.has_scores()) {
    couple(outputs, body_.sigmoids, scratch_, shares_);
    return shares_;
  }
  shares_[0] = 0;  // of two classes, the first scores 0
  std::ranges::copy_backward(outputs, shares_.end());
  const double top = std::ranges::max(shares_);
  double sum = 0;
  for (double& share : shares_) sum += share = std::exp(share - top);
  for (double& share : shares_) share /= sum;
  return shares_;
}

}  // namespace gramian::detail
