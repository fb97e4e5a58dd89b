// Kernel functions. In each, `scale` multiplies the whole kernel.
#pragma once

#include <functional>
#include <span>
#include <variant>

namespace gramian {

enum class GammaRule {
  /// 1 / (features · the variance of all the values)
  scale,
  /// 1 / features
  automatic
};

/// A kernel's γ: a positive number, or a rule that takes it from the data.
using Gamma = std::variant<GammaRule, double>;

/// ⟨x,z⟩
struct Linear {
  double scale = 1;
};

/// (γ⟨x,z⟩ + coef0)^degree
struct Poly {
  int degree = 3;
  Gamma gamma = GammaRule::scale;
  double coef0 = 0;
  double scale = 1;
};

/// exp(−γ‖x−z‖²)
struct Rbf {
  Gamma gamma = GammaRule::scale;
  double scale = 1;
};

/// tanh(γ⟨x,z⟩ + coef0)
struct Sigmoid {
  Gamma gamma = GammaRule::scale;
  double coef0 = 0;
  double scale = 1;
};

/// exp(−γ‖x−z‖₁)
struct Laplacian {
  Gamma gamma = GammaRule::scale;
  double scale = 1;
};

/// The features are the kernel's values: column j holds K(row, training row j). So training data are square.
struct Precomputed {
  double scale = 1;
};

/// K between two rows. It runs on the host, from several threads at once, and must be symmetric.
using KernelCallable = std::function<double(std::span<const double> x, std::span<const double> z)>;

/// A kernel of the caller's own. A saved model needs `function` again when it is loaded.
struct CustomKernel {
  KernelCallable function;
  double scale = 1;
};

/// The list may grow: a visitor needs a catch-all.
using Kernel = std::variant<Rbf, Linear, Poly, Sigmoid, Laplacian, Precomputed, CustomKernel>;

}  // namespace gramian
