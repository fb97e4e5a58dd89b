#include "basis/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::KernelKind;

// What a model file calls KernelKind::rbf_far. The other functions have the names of their kernels.
constexpr std::string_view rbf_far_name = "rbf-far";

const KernelEntry& entry_for(KernelKind kind) {
  return *std::ranges::find(kernel_table(), kind == KernelKind::rbf_far ? KernelKind::rbf : kind,
                            &KernelEntry::function);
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

Variance variance_for(const Kernel& kernel) {
  return parameters_of(kernel).gamma.value_or(1) == Gamma{GammaRule::scale} ? Variance::find : Variance::skip;
}

ResolvedKernel ResolvedKernel::of(const Kernel& kernel, const ColumnStatistics& columns, Weights weights) {
  const auto [gamma, degree, coef0, gain] = parameters_of(kernel);
  const backend::KernelFunction function{entry_of(kernel).function, degree, coef0};
  ResolvedKernel resolved{function, resolve_gamma(gamma.value_or(1), columns), gain,
                          std::vector(columns.mean.size(), 0.0)};
  resolved.precomputed = std::holds_alternative<Precomputed>(kernel);
  if (columns.very_sparse || detail::is_opaque(kernel)) return resolved;
  const bool distance = function.kind == KernelKind::rbf || by_distance(function.kind);
  if (distance || (resolved.is_linear() && weights == Weights::sum_to_zero)) {
    // Centring would fill in the zeros that the back ends skip. So in data that are mostly zeros, a column that has
    // many is left alone: it cannot have a large offset. Both shares are judgements, not measurements.
    constexpr double mostly_zeros = 2.0 / 3;
    constexpr double many_zeros = 0.25;
    const bool sparse = mean_of(columns.share_of_zeros) > mostly_zeros;
    for (Index c = 0; c < std::ssize(columns.mean); ++c) {
      resolved.centre[c] = sparse && columns.share_of_zeros[c] > many_zeros ? 0 : columns.mean[c];
    }
  }
  // The RBF kernel finds ‖x − z‖² as ‖x‖² + ‖z‖² − 2⟨x,z⟩. Beyond this γ‖x‖², that cancellation would leave under ten
  // digits in float64 and none in float32, so the coordinates are subtracted instead.
  constexpr double most_norm = 1e6;
  double norm = 0;
  for (Index c = 0; c < std::ssize(columns.mean); ++c) {
    norm += resolved.gamma *
            std::pow(std::max(columns.greatest[c] - resolved.centre[c], resolved.centre[c] - columns.least[c]), 2);
  }
  if (function.kind == KernelKind::rbf && norm > most_norm) resolved.function.kind = KernelKind::rbf_far;
  return resolved;
}

Kernel ResolvedKernel::as_options() const {
  if (callable) return CustomKernel{callable, gain};
  if (precomputed) return Precomputed{gain};
  return with_parameters(entry_for(function.kind).defaults, {gamma, function.degree, function.coef0, gain});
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
  archive.put_text(name,
                   std::string(function.kind == KernelKind::rbf_far ? rbf_far_name : entry_for(function.kind).name));
  archive.put(name + ".degree", std::vector<Index>{function.degree});
  archive.put(name + ".coef0", std::vector{function.coef0});
}

backend::KernelFunction load_function(Archive& archive, const std::string& name) {
  const bool is_far = archive.text(name) == rbf_far_name;
  const auto entry = std::ranges::find(kernel_table(), archive.text(name), &KernelEntry::name);
  if (!is_far && (entry == kernel_table().end() || entry->formula.empty())) damaged(name);
  return {is_far ? KernelKind::rbf_far : entry->function,
          static_cast<int>(archive.take_integers(name + ".degree", 1, 1, std::numeric_limits<int>::max())[0]),
          archive.take_reals(name + ".coef0", 1)[0]};
}

void ResolvedKernel::save(Archive& archive) const {
  save_function(archive, "kernel", function);
  archive.put("kernel.gamma", std::vector{gamma});
  archive.put("kernel.scale", std::vector{gain});
  archive.lend("kernel.centre", centre);
  archive.put("kernel.precomputed", std::vector<Index>{precomputed ? 1 : 0});
  archive.put_text("kernel.custom", callable ? "true" : "false");
}

ResolvedKernel ResolvedKernel::load(Archive& archive, Index features, const KernelCallable& callable) {
  ResolvedKernel kernel{load_function(archive, "kernel"), archive.take_reals("kernel.gamma", 1)[0],
                        archive.take_reals("kernel.scale", 1)[0], archive.take_reals("kernel.centre", features)};
  if (kernel.gamma <= 0 || kernel.gain <= 0) damaged("kernel");
  if (archive.has_array("kernel.precomputed")) {
    kernel.precomputed = archive.take_integers("kernel.precomputed", 1, 0, kernel.is_linear() ? 1 : 0)[0] == 1;
  }
  if (archive.text("kernel.custom") != "true") return kernel;
  if (!callable) fail("the model's kernel is a C++ callable; pass that function to Model::load");
  kernel.callable = callable;
  return kernel;
}

}  // namespace gramian::detail
