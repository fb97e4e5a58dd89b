// Kernel functions, which say how alike two rows are.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <variant>

namespace gramian {

/// The ways of taking γ from the data.
enum class GammaRule {
  /// 1 / (features · the variance of all the values)
  scale,
  /// 1 / features
  automatic
};

/// A kernel's γ: a positive number, or a rule that takes it from the data. It is a std::variant that also accepts a
/// whole number, as in Rbf{.gamma = 1}.
struct Gamma : std::variant<GammaRule, double> {
  using variant::variant;
  /// The rule GammaRule::scale.
  constexpr Gamma() = default;
  /// A rule or a number.
  constexpr Gamma(variant value) : variant(value) {}
  /// A whole number.
  template <std::integral T>
  constexpr Gamma(T number) : variant(static_cast<double>(number)) {}
};

/// The linear kernel, ⟨x,z⟩.
struct Linear {
  /// Multiplies the whole kernel.
  double scale = 1;
};

/// The polynomial kernel, (γ⟨x,z⟩ + coef0)^degree.
struct Poly {
  /// The power, from 1.
  int degree = 3;
  /// γ, which sets the scale on which rows are compared.
  Gamma gamma = GammaRule::scale;
  /// The constant that is added to γ⟨x,z⟩.
  double coef0 = 0;
  /// Multiplies the whole kernel.
  double scale = 1;
};

/// The Gaussian kernel, exp(−γ‖x−z‖²), which is the usual first choice.
struct Rbf {
  /// γ, which sets the scale on which rows are compared.
  Gamma gamma = GammaRule::scale;
  /// Multiplies the whole kernel.
  double scale = 1;
};

/// The sigmoid kernel, tanh(γ⟨x,z⟩ + coef0).
struct Sigmoid {
  /// γ, which sets the scale on which rows are compared.
  Gamma gamma = GammaRule::scale;
  /// The constant that is added to γ⟨x,z⟩.
  double coef0 = 0;
  /// Multiplies the whole kernel.
  double scale = 1;
};

/// The Laplacian kernel, exp(−γ‖x−z‖₁).
struct Laplacian {
  /// γ, which sets the scale on which rows are compared.
  Gamma gamma = GammaRule::scale;
  /// Multiplies the whole kernel.
  double scale = 1;
};

/// The features are the kernel's values: column j holds K(row, training row j). So training data are square.
struct Precomputed {
  /// Multiplies the whole kernel.
  double scale = 1;
};

/// K between two rows. It runs on the host, from several threads at once, and must be symmetric.
using KernelCallable = std::function<double(std::span<const double> x, std::span<const double> z)>;

/// A kernel of the caller's own. A saved model needs `function` again when it is loaded.
struct CustomKernel {
  /// The function that gives K.
  KernelCallable function;
  /// Multiplies the whole kernel.
  double scale = 1;
};

/// Any kernel. The list may grow: a visitor needs a catch-all.
using Kernel = std::variant<Rbf, Linear, Poly, Sigmoid, Laplacian, Precomputed, CustomKernel>;

}  // namespace gramian

/// @cond
template <>
struct std::variant_size<gramian::Gamma> : std::variant_size<std::variant<gramian::GammaRule, double>> {};
template <std::size_t i>
struct std::variant_alternative<i, gramian::Gamma>
    : std::variant_alternative<i, std::variant<gramian::GammaRule, double>> {};
/// @endcond
