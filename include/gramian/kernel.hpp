// Kernel functions. In each, `scale` multiplies the whole kernel.
#pragma once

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

/// The list may grow: a visitor needs a catch-all.
using Kernel = std::variant<Rbf, Linear, Poly, Sigmoid, Laplacian>;

}  // namespace gramian
