// Fitted combinations of basis functions: least squares, logistic regression and LDA.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "basis/resolved_basis.hpp"
#include "data/model_body.hpp"

namespace gramian::detail {

// What intervals need. The variance of a fitted value is deviation² · ‖φᵀ root‖².
struct Uncertainty {
  backend::Dense root;
  // For each output of least squares. Logistic regression has none, and its root stands alone.
  std::vector<double> deviations;
  double freedom = 0;
  // If robust errors were asked for, the first output's variance is ‖φᵀ robust_root‖².
  backend::Dense robust_root = {};
};

// `weights` has a list for each output. The model predicts with those, in the plan's own terms: the user's
// coefficients, derived here, can cancel to nothing in a sum. Needs: the root folded already.
Model make_linear_model(Kind kind, Schema schema, backend::Backend& device, const ResolvedBasis& basis,
                        std::vector<std::vector<DoubleDouble>> weights, Uncertainty uncertainty = {});

std::shared_ptr<const ModelBody> load_linear_model(Archive& archive, ModelParts parts, const BasisFunction& callable);

}  // namespace gramian::detail
