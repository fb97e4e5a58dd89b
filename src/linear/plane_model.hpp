// A model that is linear in the columns themselves. It keeps, saves and predicts with only the coefficients that are
// not 0, and leaves sparse rows sparse.
#pragma once

#include "data/model_body.hpp"

namespace gramian::detail {

// Needs: parts with their intercepts and coefficients. The features become the terms.
std::shared_ptr<const ModelBody> plane_model(ModelParts parts);

bool holds_plane_model(const Archive& archive);
std::shared_ptr<const ModelBody> load_plane_model(Archive& archive, ModelParts parts);

}  // namespace gramian::detail
