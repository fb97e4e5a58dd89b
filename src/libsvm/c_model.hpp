// Between the C structure and our own form of it.
#pragma once

#include <memory>

#include "libsvm/bridge.hpp"

namespace gramian::libsvm {

// Every array comes from malloc, since callers free them. With no `rows`, it copies the model's own vectors.
svm_model* make_c_model(const LibsvmModel& model, Rows x = {}, std::span<const Index> rows = {});

// A caller who builds a model sets only the fields that LIBSVM reads for the calls that it makes. The others may hold
// anything, so each use reads no more than LIBSVM would.
enum class Use { predicting, probabilities, saving };
// All but the vectors and their coefficients.
LibsvmModel read_head(const svm_model& model, Use use);
LibsvmModel read_c_model(const svm_model& model, Use use);

void free_c_model(svm_model& model);

// It is kept for the next call, unless the model is seen to have changed by then.
std::shared_ptr<const Predictor> predictor_of(const svm_model& model);

}  // namespace gramian::libsvm
