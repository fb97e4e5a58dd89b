// A kernel with its options resolved.
#pragma once

#include <gramian/kernel.hpp>
#include <optional>
#include <vector>

#include "data/archive.hpp"
#include "data/statistics.hpp"

namespace gramian::detail {

// Throws an OptionError for a parameter that is wrong whatever the data.
void check_kernel(const Kernel& kernel);

// Precomputed, or the caller's own. Such a kernel resolves to a linear one, which says only what its scale is.
bool is_opaque(const Kernel& kernel);

// Whether ResolvedKernel::of needs the columns' variance.
Variance variance_for(const Kernel& kernel);

// γ, if it was given as a number.
std::optional<double> given_gamma(const Kernel& kernel);

struct ResolvedKernel {
  backend::KernelFunction function = {};
  double gamma = 1;
  // The kernel's `scale`. The plan leaves it out.
  double gain = 1;
  // Subtracted from every row, where that leaves the problem the same, so that float32 keeps the digits that matter.
  std::vector<double> centre;
  KernelCallable callable = {};

  // Distances ignore a shift. So does a linear kernel, but for the intercept, if the weights on the points sum to 0.
  enum class Weights { any, sum_to_zero };
  static ResolvedKernel of(const Kernel& kernel, const ColumnStatistics& columns, Weights weights = Weights::any);

  [[nodiscard]] bool is_linear() const { return function.kind == backend::KernelKind::linear; }
  [[nodiscard]] backend::KernelPlan plan() const;
  // The callable's value, which must be finite.
  [[nodiscard]] double call(std::span<const double> x, std::span<const double> z) const;
  // What a row's unseen features multiply its kernel values by.
  [[nodiscard]] double fade(Unseen unseen) const;

  void save(Archive& archive) const;
  static ResolvedKernel load(Archive& archive, Index features, const KernelCallable& callable);
};

// The keys start with `name`.
void save_function(Archive& archive, const std::string& name, const backend::KernelFunction& function);
backend::KernelFunction load_function(Archive& archive, const std::string& name);

}  // namespace gramian::detail
