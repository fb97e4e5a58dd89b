// LIBSVM's models. docs/libsvm.md describes the file.
#pragma once

#include <array>
#include <gramian/model.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "data/indices.hpp"

namespace gramian::detail {

inline constexpr std::array<std::string_view, 5> libsvm_types{"c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"};
inline constexpr std::array<std::string_view, 5> libsvm_kernels{"linear", "polynomial", "rbf", "sigmoid",
                                                                "precomputed"};

// In LIBSVM's own order and signs. What a model lacks is empty.
struct LibsvmModel {
  int type = 0;
  int kernel = 0;
  int degree = 0;
  double gamma = 0;
  double coef0 = 0;
  Index classes = 2;
  std::vector<double> rho;
  std::vector<int> labels;
  std::vector<double> prob_a;
  std::vector<double> prob_b;
  std::vector<double> density_marks;
  // The support vectors of each class.
  std::vector<int> counts;
  // A row of classes − 1 for each support vector.
  std::vector<double> coefficients;
  IndexedRows vectors;

  [[nodiscard]] bool classifies() const { return type < 2; }
  [[nodiscard]] bool is_precomputed() const { return kernel == 4; }

  [[nodiscard]] Kernel our_kernel() const;

  static bool is_one(std::string_view text) { return text.starts_with("svm_type"); }
  // An Error names the line.
  static LibsvmModel parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  // The same functions, with the classes sorted by label. Needs: two classes or more.
  [[nodiscard]] Model convert() &&;
};

}  // namespace gramian::detail
