// An SVM's numbers as LIBSVM and scikit-learn arrange them. The signs are still gramian's.
#pragma once

#include <gramian/model.hpp>
#include <span>
#include <vector>

namespace gramian::python {

struct SvmLayout {
  // The model's support vectors, class by class.
  std::vector<Index> order;
  // How many each class has. Where there are no classes to separate, there is one count.
  std::vector<Index> counts;
  // A column for each vector of `order`, and a row for each class but the vector's own.
  std::vector<double> coefficients;
};

SvmLayout svm_layout(const Model& model);

// From each pair's f(x), a score for each class: its votes, with a tie-break of under a third from the sum of its f(x).
std::vector<double> one_versus_rest(const Model& model, std::span<const double> decision_values);

}  // namespace gramian::python
