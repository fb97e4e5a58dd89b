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

// Whether ResolvedKernel::of needs the columns' variance.
Variance variance_for(const Kernel& kernel);

// γ, if it was given as a number.
std::optional<double> given_gamma(const Kernel& kernel);

struct ResolvedKernel {
  backend::KernelFunction function;
  double gamma = 1;
  // The kernel's `scale`. The plan leaves it out.
  double gain = 1;
  // Subtracted from every row, where that leaves the problem the same, so that float32 keeps the digits that matter.
  std::vector<double> centre;

  // Distances ignore a shift. So does a linear kernel, but for the intercept, if the weights on the points sum to 0.
  enum class Weights { any, sum_to_zero };
  static ResolvedKernel of(const Kernel& kernel, const ColumnStatistics& columns, Weights weights = Weights::any);

  [[nodiscard]] bool is_linear() const { return function.kind == backend::KernelKind::linear; }
  [[nodiscard]] backend::KernelPlan plan() const;

  void save(Archive& archive) const;
  static ResolvedKernel load(Archive& archive, Index features);
};

// The keys start with `name`.
void save_function(Archive& archive, const std::string& name, const backend::KernelFunction& function);
backend::KernelFunction load_function(Archive& archive, const std::string& name);

}  // namespace gramian::detail
