#include "svm/kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "data/statistics.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::KernelKind;

constexpr std::array<std::string_view, 4> kind_names{"linear", "poly", "rbf", "sigmoid"};

struct Parameters {
  backend::KernelFunction function;
  Gamma gamma = 1.0;
};

Parameters parameters(const Linear& /*kernel*/) { return {{KernelKind::linear}}; }
Parameters parameters(const Poly& kernel) { return {{KernelKind::poly, kernel.degree, kernel.coef0}, kernel.gamma}; }
Parameters parameters(const Rbf& kernel) { return {{KernelKind::rbf}, kernel.gamma}; }
Parameters parameters(const Sigmoid& kernel) { return {{KernelKind::sigmoid, 1, kernel.coef0}, kernel.gamma}; }
Parameters parameters_of(const Kernel& kernel) {
  return std::visit([](const auto& chosen) { return parameters(chosen); }, kernel);
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double resolve_gamma(const Gamma& gamma, const MatrixView& x, const ColumnStatistics& columns, int threads,
                     const backend::Watch& watch) {
  if (const double* number = std::get_if<double>(&gamma)) return *number;
  if (std::get<GammaRule>(gamma) == GammaRule::automatic) return 1 / static_cast<double>(x.columns());
  if (std::ranges::min(columns.least) == std::ranges::max(columns.greatest)) return 1;
  const std::vector grand_mean(x.columns(), mean_of(columns.mean));
  const double scale = 1 / mean_of(squared_distances(x, grand_mean, threads, watch));
  if (!std::isnormal(scale)) fail("the variance of the data is beyond the range of float64; rescale the features");
  return scale;
}

}  // namespace

void check_kernel(const Kernel& kernel) {
  const auto [function, gamma] = parameters_of(kernel);
  if (const double* number = std::get_if<double>(&gamma); number != nullptr && !(*number > 0 && *number < HUGE_VAL)) {
    fail<OptionError>("gamma must be a positive number, scale or auto; got {}", *number);
  }
  if (function.degree < 1) fail<OptionError>("degree must be 1 or more; got {}", function.degree);
  if (!std::isfinite(function.coef0)) fail<OptionError>("coef0 must be finite; got {}", function.coef0);
}

ResolvedKernel ResolvedKernel::of(const Kernel& kernel, const MatrixView& x, int threads, const backend::Watch& watch) {
  const auto [function, gamma] = parameters_of(kernel);
  const ColumnStatistics columns = column_statistics(x, "x", threads, watch);
  ResolvedKernel resolved{function, resolve_gamma(gamma, x, columns, threads, watch), std::vector(x.columns(), 0.0)};
  // Distances ignore a shift. So does a linear kernel, but for the intercept, as long as Σβ = 0.
  if (function.kind == KernelKind::rbf || function.kind == KernelKind::linear) {
    // Data that are mostly zeros are worth more left sparse, and a column with many zeros has no large offset.
    const bool sparse = mean_of(columns.share_of_zeros) > 2.0 / 3;
    for (Index c = 0; c < x.columns(); ++c) {
      resolved.centre[c] = sparse && columns.share_of_zeros[c] > 0.25 ? 0 : columns.mean[c];
    }
  }
  return resolved;
}

backend::KernelPlan ResolvedKernel::plan() const {
  const double factor = function.kind == KernelKind::rbf ? 2 * std::numbers::log2e : 1;
  return {function, centre, std::sqrt(factor) * std::sqrt(gamma)};
}

void ResolvedKernel::save(Archive& archive) const {
  archive.put_text("kernel", std::string(kind_names[static_cast<int>(function.kind)]));
  archive.put("kernel.gamma", std::vector{gamma});
  archive.put("kernel.degree", std::vector<Index>{function.degree});
  archive.put("kernel.coef0", std::vector{function.coef0});
  archive.put("kernel.centre", centre);
}

ResolvedKernel ResolvedKernel::load(Archive& archive, Index features) {
  const auto* name = std::ranges::find(kind_names, archive.text("kernel"));
  if (name == kind_names.end()) damaged("kernel");
  ResolvedKernel kernel;
  kernel.function = {static_cast<KernelKind>(name - kind_names.begin()),
                     static_cast<int>(archive.take_integers("kernel.degree", 1, 1, std::numeric_limits<int>::max())[0]),
                     archive.take_reals("kernel.coef0", 1)[0]};
  kernel.gamma = archive.take_reals("kernel.gamma", 1)[0];
  if (kernel.gamma <= 0) damaged("kernel.gamma");
  kernel.centre = archive.take_reals("kernel.centre", features);
  return kernel;
}

std::vector<double> point_norms(const backend::KernelPlan& plan, const MatrixView& x, int threads,
                                const backend::Watch& watch) {
  std::vector<double> norms = squared_distances(x, plan.shift, threads, watch);
  for (double& norm : norms) norm = norm * plan.scale * plan.scale;
  return norms;
}

// The roundings along a dot product add up like a random walk.
Rounding::Rounding(const backend::KernelPlan& plan)
    : function_(plan.function), dot_growth_(2 + (std::sqrt(static_cast<double>(plan.shift.size())) / 4)) {}

double Rounding::largest_value(double norm, double other_norm) const {
  const double dot = std::sqrt(norm) * std::sqrt(other_norm);
  if (function_.kind == KernelKind::rbf || function_.kind == KernelKind::sigmoid) return dot < 1e300 ? 1 : HUGE_VAL;
  return std::pow(dot + std::abs(function_.coef0), function_.degree);
}

double Rounding::value_error(double norm, double other_norm) const {
  switch (function_.kind) {
    // Where the value is not negligible, the other point is close, and of about the same norm.
    case KernelKind::rbf: return 2 + (dot_growth_ * std::numbers::ln2 * norm);
    case KernelKind::sigmoid: return 2 + std::abs(function_.coef0) + (dot_growth_ * std::sqrt(norm * other_norm));
    default: return dot_growth_ * function_.degree * largest_value(norm, other_norm);
  }
}

double Rounding::sum_error(std::span<const Index> points, std::span<const double> weights,
                           std::span<const double> norms, double reach) const {
  double error = 0;
  for (Index k = 0; k < std::ssize(points); ++k) {
    if (weights[k] != 0) error = std::hypot(error, weights[k] * value_error(norms[points[k]], reach));
  }
  return error;
}

bool Rounding::suits_float32(double norm) const {
  const double largest = largest_value(norm, norm);
  return in_float32_range(norm) && in_float32_range(largest) &&
         roundoff(backend::Precision::float32) * value_error(norm, norm) < 1e-3 * largest;
}

double Rounding::roundoff(backend::Precision precision) {
  return precision == backend::Precision::float32 ? 0x1p-24 : 0x1p-53;
}

// Narrow enough that a product of two such numbers, and a long sum of those, is still in range.
bool Rounding::in_float32_range(double magnitude) { return magnitude > 1e-12 && magnitude < 1e12; }

}  // namespace gramian::detail
