// Independent answers: the textbook's formulas, written the slow way and sharing no code with the library.
#pragma once

#include <cmath>
#include <gramian/gramian.hpp>

namespace gramian::test {

// Needs: gamma as a number.
inline double kernel_between(const Kernel& kernel, const MatrixView& a, Index i, const MatrixView& b, Index j) {
  double dot = 0;
  double distance = 0;
  for (Index c = 0; c < a.columns(); ++c) {
    dot += a(i, c) * b(j, c);
    distance += (a(i, c) - b(j, c)) * (a(i, c) - b(j, c));
  }
  if (const auto* k = std::get_if<Rbf>(&kernel)) return std::exp(-std::get<double>(k->gamma) * distance);
  if (const auto* k = std::get_if<Poly>(&kernel))
    return std::pow((std::get<double>(k->gamma) * dot) + k->coef0, k->degree);
  if (const auto* k = std::get_if<Sigmoid>(&kernel)) return std::tanh((std::get<double>(k->gamma) * dot) + k->coef0);
  return dot;
}

inline std::vector<Kernel> every_kernel(Index columns) {
  const double gamma = 1 / static_cast<double>(columns);
  return {Linear{}, Poly{3, gamma, 0.5}, Rbf{gamma}, Sigmoid{gamma / 4, -0.5}};
}

// f(x) for one output of an SVM.
inline double decision_of(const Model& model, const Kernel& kernel, Index output, const MatrixView& x, Index row) {
  const auto [vectors, coefficients] = model.dual(output);
  double sum = model.intercept(output);
  for (Index k = 0; k < std::ssize(vectors); ++k) {
    sum += coefficients[k] * kernel_between(kernel, x, row, model.support_vectors(), vectors[k]);
  }
  return sum;
}

// The largest difference between two lists, or NaN if either holds one, or their sizes differ.
inline double distance(std::span<const double> a, std::span<const double> b) {
  double largest = a.size() == b.size() ? 0 : NAN;
  for (std::size_t k = 0; k < a.size() && !std::isnan(largest); ++k) {
    if (!(std::abs(a[k] - b[k]) <= largest)) largest = std::abs(a[k] - b[k]);
  }
  return largest;
}

}  // namespace gramian::test
