// The kernel functions: each one's name, its formula for a reader, and the function that the back ends evaluate.
#pragma once

#include <gramian/kernel.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gramian::backend {
enum class KernelKind;
}

namespace gramian::detail {

struct KernelEntry {
  // On the command line, in Python and in model files.
  std::string_view name;
  Kernel defaults;
  backend::KernelKind function;
  // A format string, which may use {gamma}, {coef0} and {degree}. It is empty where the caller supplies the values.
  std::string_view formula;
};

std::span<const KernelEntry> kernel_table();
const KernelEntry& entry_of(const Kernel& kernel);

// Whether the caller supplies the values, as for Precomputed and CustomKernel. The back ends see such a kernel as a
// linear one, of which only the scale matters.
inline bool is_opaque(const Kernel& kernel) { return entry_of(kernel).formula.empty(); }

// The parameters of any kernel. Those that a kernel lacks keep these values, which have no effect on it.
struct KernelParameters {
  std::optional<Gamma> gamma = {};
  int degree = 1;
  double coef0 = 0;
  double scale = 1;
};

KernelParameters parameters_of(const Kernel& kernel);
// The same kernel, with those of the parameters that it has.
Kernel with_parameters(Kernel kernel, const KernelParameters& parameters);

// Whether every matrix of the kernel is known to be positive semidefinite.
bool is_semidefinite(const Kernel& kernel);

// γ, if the kernel has one and it was given as a number.
std::optional<double> given_gamma(const Kernel& kernel);

// The formula with its numbers, such as "exp(-0.5 · ‖x - z‖²)". Needs: a kernel that is not opaque, with γ as a number.
std::string formula_of(const Kernel& kernel);

}  // namespace gramian::detail
