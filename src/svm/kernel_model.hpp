// Kernel expansions over shared support vectors: an SVM, or kernel ridge.
#pragma once

#include <memory>

#include "data/model_body.hpp"
#include "svm/kernel_rows.hpp"

namespace gramian::detail {

// Output o is offsets[o] + the dual's, whose points are training rows, and whose kernel is centred.
// Prediction takes float32 where that is expected to change no output by more than half of `tol`.
Model make_kernel_model(const Training& training, const KernelRows& rows, backend::Expansion dual,
                        std::vector<double> offsets, double tol);

std::shared_ptr<const ModelBody> load_kernel_model(Archive& archive, ModelParts parts, const BasisFunction& callable);

}  // namespace gramian::detail
