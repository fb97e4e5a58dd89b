// A fitted SVM: kernel expansions over shared support vectors.
#pragma once

#include <memory>

#include "data/model_body.hpp"
#include "svm/kernel.hpp"

namespace gramian::detail {

// Under a linear kernel the parts hold coefficients too, and the intercepts are those of the uncentred data.
// Prediction takes float32 where that is expected to change no output by more than half of `tol`.
std::shared_ptr<const ModelBody> make_svc_model(ModelParts parts, ResolvedKernel kernel, double tol);

std::shared_ptr<const ModelBody> load_svc_model(Archive& archive, Schema schema);

}  // namespace gramian::detail
