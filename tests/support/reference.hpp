// Independent answers: the textbook's formulas, written the slow way and sharing no code with the library.
#pragma once

#include <cmath>
#include <gramian/gramian.hpp>

namespace gramian::test {

// Needs: gamma as a number.
inline double kernel_between(const Kernel& kernel, const MatrixView& a, Index i, const MatrixView& b, Index j) {
  double dot = 0;
  double squares = 0;
  double blocks = 0;
  for (Index c = 0; c < a.columns(); ++c) {
    dot += a(i, c) * b(j, c);
    squares += (a(i, c) - b(j, c)) * (a(i, c) - b(j, c));
    blocks += std::abs(a(i, c) - b(j, c));
  }
  const auto gamma = [](const auto* k) { return std::get<double>(k->gamma); };
  if (const auto* k = std::get_if<Rbf>(&kernel)) return k->scale * std::exp(-gamma(k) * squares);
  if (const auto* k = std::get_if<Laplacian>(&kernel)) return k->scale * std::exp(-gamma(k) * blocks);
  if (const auto* k = std::get_if<Poly>(&kernel)) return k->scale * std::pow((gamma(k) * dot) + k->coef0, k->degree);
  if (const auto* k = std::get_if<Sigmoid>(&kernel)) return k->scale * std::tanh((gamma(k) * dot) + k->coef0);
  return std::get<Linear>(kernel).scale * dot;
}

// LIBSVM has the first four.
inline std::vector<Kernel> every_kernel(Index columns) {
  const double gamma = 1 / static_cast<double>(columns);
  return {Linear{}, Poly{3, gamma, 0.5}, Rbf{gamma}, Sigmoid{gamma / 4, -0.5}, Laplacian{gamma}};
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
