// Between the C structure and our own form of it.
#pragma once

#include <memory>

#include "libsvm/bridge.hpp"

namespace gramian::libsvm {

// Every array comes from malloc, since callers free them. With no `rows`, it copies the model's own vectors.
svm_model* make_c_model(const LibsvmModel& model, Rows x = {}, std::span<const Index> rows = {});
LibsvmModel read_c_model(const svm_model& model);
void free_c_model(svm_model& model);

// That of a model which make_c_model made is kept until the model is freed. Any other's is made for each call.
std::shared_ptr<const Predictor> predictor_of(const svm_model& model);

}  // namespace gramian::libsvm
