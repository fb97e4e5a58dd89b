#include "options/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/kernel_function.hpp"
#include "support/text.hpp"

namespace gramian::detail {

std::span<const KernelEntry> kernel_table() {
  using backend::KernelKind;
  static const std::array<KernelEntry, std::variant_size_v<Kernel>> table{{
      {"linear", Linear{}, KernelKind::linear, "⟨x, z⟩"},
      {"poly", Poly{}, KernelKind::poly, "({gamma} · ⟨x, z⟩ {coef0})^{degree}"},
      {"rbf", Rbf{}, KernelKind::rbf, "exp(-{gamma} · ‖x - z‖²)"},
      {"laplacian", Laplacian{}, KernelKind::laplacian, "exp(-{gamma} · ‖x - z‖₁)"},
      {"sigmoid", Sigmoid{}, KernelKind::sigmoid, "tanh({gamma} · ⟨x, z⟩ {coef0})"},
      {"precomputed", Precomputed{}, KernelKind::linear, ""},
      {"custom", CustomKernel{}, KernelKind::linear, ""},
  }};
  return table;
}

const KernelEntry& entry_of(const Kernel& kernel) {
  return *std::ranges::find(kernel_table(), kernel.index(), [](const auto& entry) { return entry.defaults.index(); });
}

KernelParameters parameters_of(const Kernel& kernel) {
  KernelParameters found;
  const auto read = [&](const auto& own) {
    if constexpr (requires { own.gamma; }) found.gamma = own.gamma;
    if constexpr (requires { own.degree; }) found.degree = own.degree;
    if constexpr (requires { own.coef0; }) found.coef0 = own.coef0;
    found.scale = own.scale;
  };
  std::visit(read, kernel);
  return found;
}

bool is_semidefinite(const Kernel& kernel) {
  return !is_opaque(kernel) && !std::holds_alternative<Sigmoid>(kernel) && parameters_of(kernel).coef0 >= 0;
}

Kernel with_parameters(Kernel kernel, const KernelParameters& parameters) {
  const auto write = [&](auto& own) {
    if constexpr (requires { own.gamma; }) own.gamma = parameters.gamma.value_or(own.gamma);
    if constexpr (requires { own.degree; }) own.degree = parameters.degree;
    if constexpr (requires { own.coef0; }) own.coef0 = parameters.coef0;
    own.scale = parameters.scale;
  };
  std::visit(write, kernel);
  return kernel;
}

std::optional<double> given_gamma(const Kernel& kernel) {
  const Gamma gamma = parameters_of(kernel).gamma.value_or(Gamma{});
  return std::holds_alternative<double>(gamma) ? std::optional(std::get<double>(gamma)) : std::nullopt;
}

std::string formula_of(const Kernel& kernel) {
  const auto [gamma, degree, coef0, scale] = parameters_of(kernel);
  return (scale == 1 ? "" : fmt::format("{:.6g} · ", scale)) +
         fmt::format(fmt::runtime(entry_of(kernel).formula), fmt::arg("degree", degree),
                     fmt::arg("gamma", fmt::format("{:.6g}", given_gamma(kernel).value_or(1))),
                     fmt::arg("coef0", fmt::format("{} {:.6g}", coef0 < 0 ? '-' : '+', std::abs(coef0))));
}

}  // namespace gramian::detail
