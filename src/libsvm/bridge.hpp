// LIBSVM's training and prediction, in its own order and signs, on our engines.
#pragma once

#include <gramian/libsvm.h>

#include <gramian/context.hpp>
#include <optional>
#include <span>
#include <string>

#include "kernel_model/libsvm_model.hpp"

namespace gramian::libsvm {

using detail::LibsvmModel;
using Rows = std::span<svm_node* const>;

// Through the caller's print function.
void say(const std::string& text);

// On the device that GRAMIAN_DEVICE names, or else on `auto`.
Context open_context(Index memory = 0);
detail::IndexedRows copy_nodes(Rows rows);

// The labels as whole numbers, in LIBSVM's order, and the rows of each.
struct Classes {
  explicit Classes(std::span<const double> y);

  std::vector<int> labels;
  std::vector<std::vector<Index>> members;
};

struct Trained {
  // Without its vectors.
  LibsvmModel model;
  // The row of each.
  std::vector<Index> rows;
};

Trained train(Rows x, std::span<const double> y, const svm_parameter& parameter);
std::vector<double> cross_validate(Rows x, std::span<const double> y, const svm_parameter& parameter, Index folds);

// The class or the value that these decision values give. With room for `probabilities`, a calibrated model writes them
// there, and a classifier gives its likeliest class. It reads neither the model's vectors nor their coefficients.
double answer(const LibsvmModel& model, std::span<const double> values, double* probabilities);

class Predictor {
 public:
  explicit Predictor(LibsvmModel model);

  [[nodiscard]] Index outputs() const { return std::ssize(head_.rho); }
  void decision_values(svm_node* row, std::span<double> values) const;
  // Row after row.
  [[nodiscard]] std::vector<double> decision_values(Rows rows) const;
  [[nodiscard]] double answer(std::span<const double> values, double* probabilities = nullptr) const {
    return libsvm::answer(head_, values, probabilities);
  }

 private:
  void to_libsvm_signs(std::span<double> values) const;

  // All but the vectors and their coefficients.
  LibsvmModel head_;
  // Its classes are in LIBSVM's order. A single class has none.
  std::optional<Model> model_;
  detail::IndexMap columns_;
};

}  // namespace gramian::libsvm
