// A fitted combination of basis functions.
#pragma once

#include <memory>
#include <vector>

#include "data/model_body.hpp"

namespace gramian::detail {

// `weights` multiply the plan's standardised terms, which is how the model predicts: the user's own coefficients,
// derived here, can cancel to nothing in a sum.
std::shared_ptr<const ModelBody> make_least_squares_model(Schema schema, backend::BasisPlan plan,
                                                          std::vector<double> weights);

std::shared_ptr<const ModelBody> load_least_squares_model(Archive& archive, Schema schema);

}  // namespace gramian::detail
