#pragma once

#include <span>
#include <vector>

#include "data/model_body.hpp"

namespace gramian::detail {

// Turns one row's outputs into an answer. It allocates all its memory when it is made.
class DecisionRule {
 public:
  explicit DecisionRule(const ModelBody& body);

  // As gramian::predict. Of several targets, the first.
  double answer(std::span<const double> outputs);
  void require_probabilities() const;
  // The span lasts until the next call.
  std::span<const double> probabilities(std::span<const double> outputs);

 private:
  const ModelBody& body_;
  std::vector<double> shares_;
  std::vector<double> scratch_;
};

}  // namespace gramian::detail
