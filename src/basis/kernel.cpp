#include "basis/kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::KernelKind;

constexpr std::array<std::string_view, 6> kind_names{"linear", "poly", "rbf", "sigmoid", "laplacian", "rbf-far"};

struct Parameters {
  backend::KernelFunction function;
  Gamma gamma;
  double gain;
};

Parameters parameters(const Linear& k) { return {{KernelKind::linear}, 1.0, k.scale}; }
Parameters parameters(const Precomputed& k) { return parameters(Linear{k.scale}); }
Parameters parameters(const CustomKernel& k) { return parameters(Linear{k.scale}); }
Parameters parameters(const Poly& k) { return {{KernelKind::poly, k.degree, k.coef0}, k.gamma, k.scale}; }
Parameters parameters(const Rbf& k) { return {{KernelKind::rbf}, k.gamma, k.scale}; }
Parameters parameters(const Sigmoid& k) { return {{KernelKind::sigmoid, 1, k.coef0}, k.gamma, k.scale}; }
Parameters parameters(const Laplacian& k) { return {{KernelKind::laplacian}, k.gamma, k.scale}; }
Parameters parameters_of(const Kernel& kernel) {
  return std::visit([](const auto& chosen) { return parameters(chosen); }, kernel);
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double resolve_gamma(const Gamma& gamma, const ColumnStatistics& columns) {
  if (const double* number = std::get_if<double>(&gamma)) return *number;
  const auto count = static_cast<double>(std::ssize(columns.mean) + columns.zero_columns);
  if (std::get<GammaRule>(gamma) == GammaRule::automatic) return 1 / count;
  if (std::ranges::min(columns.least) == std::ranges::max(columns.greatest)) return 1;
  const double grand_mean = mean_of(columns.mean) * (static_cast<double>(columns.mean.size()) / count);
  double spread = static_cast<double>(columns.zero_columns) * grand_mean * grand_mean;
  for (Index c = 0; c < std::ssize(columns.mean); ++c)
    spread += columns.variance[c] + std::pow(columns.mean[c] - grand_mean, 2);
  if (!std::isnormal(1 / spread)) fail("the variance of the data is beyond the range of float64; rescale the features");
  return 1 / spread;
}

}  // namespace

void check_kernel(const Kernel& kernel) {
  const auto [function, gamma, gain] = parameters_of(kernel);
  if (const double* number = std::get_if<double>(&gamma); number != nullptr && !(*number > 0 && *number < HUGE_VAL)) {
    fail<OptionError>("gamma must be a positive number, scale or auto; got {}", *number);
  }
  if (function.degree < 1) fail<OptionError>("degree must be 1 or more; got {}", function.degree);
  if (!std::isfinite(function.coef0)) fail<OptionError>("coef0 must be finite; got {}", function.coef0);
  require_positive("kernel-scale", gain);
  if (const auto* custom = std::get_if<CustomKernel>(&kernel); custom != nullptr && !custom->function) {
    fail<OptionError>("a custom kernel needs a function");
  }
}

bool is_opaque(const Kernel& kernel) {
  return std::holds_alternative<Precomputed>(kernel) || std::holds_alternative<CustomKernel>(kernel);
}

Variance variance_for(const Kernel& kernel) {
  return parameters_of(kernel).gamma == Gamma{GammaRule::scale} ? Variance::find : Variance::skip;
}

std::optional<double> given_gamma(const Kernel& kernel) {
  const Parameters given = parameters_of(kernel);
  const double* number = std::get_if<double>(&given.gamma);
  return number != nullptr && given.function.kind != KernelKind::linear ? std::optional(*number) : std::nullopt;
}

ResolvedKernel ResolvedKernel::of(const Kernel& kernel, const ColumnStatistics& columns, Weights weights) {
  const auto [function, gamma, gain] = parameters_of(kernel);
  ResolvedKernel resolved{function, resolve_gamma(gamma, columns), gain, std::vector(columns.mean.size(), 0.0)};
  if (columns.thin || is_opaque(kernel)) return resolved;
  const bool distance = function.kind == KernelKind::rbf || function.kind == KernelKind::laplacian;
  if (distance || (resolved.is_linear() && weights == Weights::sum_to_zero)) {
    // Data that are mostly zeros are worth more left sparse, and a column with many zeros has no large offset.
    const bool sparse = mean_of(columns.share_of_zeros) > 2.0 / 3;
    for (Index c = 0; c < std::ssize(columns.mean); ++c) {
      resolved.centre[c] = sparse && columns.share_of_zeros[c] > 0.25 ? 0 : columns.mean[c];
    }
  }
  // Beyond this, norms that cancel would leave float64 under ten digits of a value, and float32 none.
  constexpr double most_norm = 1e6;
  double norm = 0;
  for (Index c = 0; c < std::ssize(columns.mean); ++c) {
    norm += resolved.gamma *
            std::pow(std::max(columns.greatest[c] - resolved.centre[c], resolved.centre[c] - columns.least[c]), 2);
  }
  if (function.kind == KernelKind::rbf && norm > most_norm) resolved.function.kind = KernelKind::rbf_far;
  return resolved;
}

backend::KernelPlan ResolvedKernel::plan() const {
  if (function.kind == KernelKind::laplacian) return {function, centre, gamma * std::numbers::log2e};
  const double factor = function.kind == KernelKind::rbf       ? 2 * std::numbers::log2e
                        : function.kind == KernelKind::rbf_far ? std::numbers::log2e
                                                               : 1;
  return {function, centre, std::sqrt(factor) * std::sqrt(gamma)};
}

double ResolvedKernel::call(std::span<const double> x, std::span<const double> z) const {
  const double value = callable(x, z);
  if (!std::isfinite(value)) fail("the custom kernel gave {}; its values must be finite", value);
  return value;
}

double ResolvedKernel::fade(Unseen unseen) const {
  if (function.kind == KernelKind::laplacian) return std::exp(-gamma * unseen.sizes);
  return function.kind == KernelKind::rbf || function.kind == KernelKind::rbf_far ? std::exp(-gamma * unseen.squares)
                                                                                  : 1;
}

void save_function(Archive& archive, const std::string& name, const backend::KernelFunction& function) {
  archive.put_text(name, std::string(kind_names[static_cast<int>(function.kind)]));
  archive.put(name + ".degree", std::vector<Index>{function.degree});
  archive.put(name + ".coef0", std::vector{function.coef0});
}

backend::KernelFunction load_function(Archive& archive, const std::string& name) {
  const auto* kind = std::ranges::find(kind_names, archive.text(name));
  if (kind == kind_names.end()) damaged(name);
  return {static_cast<KernelKind>(kind - kind_names.begin()),
          static_cast<int>(archive.take_integers(name + ".degree", 1, 1, std::numeric_limits<int>::max())[0]),
          archive.take_reals(name + ".coef0", 1)[0]};
}

void ResolvedKernel::save(Archive& archive) const {
  save_function(archive, "kernel", function);
  archive.put("kernel.gamma", std::vector{gamma});
  archive.put("kernel.scale", std::vector{gain});
  archive.lend("kernel.centre", centre);
  archive.put_text("kernel.custom", callable ? "true" : "false");
}

ResolvedKernel ResolvedKernel::load(Archive& archive, Index features, const KernelCallable& callable) {
  ResolvedKernel kernel{load_function(archive, "kernel"), archive.take_reals("kernel.gamma", 1)[0],
                        archive.take_reals("kernel.scale", 1)[0], archive.take_reals("kernel.centre", features)};
  if (kernel.gamma <= 0 || kernel.gain <= 0) damaged("kernel");
  if (archive.text("kernel.custom") != "true") return kernel;
  if (!callable) fail("the model's kernel is a C++ callable; pass that function to Model::load");
  kernel.callable = callable;
  return kernel;
}

}  // namespace gramian::detail
