// A kernel with all that it learns from the data: γ as a number, and the centre of the rows.
#pragma once

#include <gramian/kernel.hpp>
#include <optional>
#include <vector>

#include "data/archive.hpp"
#include "data/statistics.hpp"
#include "options/kernels.hpp"

namespace gramian::detail {

// Whether ResolvedKernel::of needs the columns' variance.
Variance variance_for(const Kernel& kernel);

struct ResolvedKernel {
  backend::KernelFunction function = {};
  double gamma = 1;
  // The kernel's `scale`. The plan leaves it out.
  double gain = 1;
  // Subtracted from every row, where that leaves the problem the same, so that float32 keeps the digits that matter.
  std::vector<double> centre;
  KernelCallable callable = {};
  bool precomputed = false;

  // Distances ignore a shift. So does a linear kernel, but for the intercept, if the weights on the points sum to 0.
  enum class Weights { any, sum_to_zero };
  static ResolvedKernel of(const Kernel& kernel, const ColumnStatistics& columns, Weights weights = Weights::any);

  [[nodiscard]] bool is_linear() const { return function.kind == backend::KernelKind::linear; }
  // Whether the caller supplies its values.
  [[nodiscard]] bool is_opaque() const { return precomputed || callable; }
  // As the caller would write it, with γ as a number.
  [[nodiscard]] Kernel as_options() const;
  [[nodiscard]] backend::KernelPlan plan() const;
  // The callable's value, which must be finite.
  [[nodiscard]] double call(std::span<const double> x, std::span<const double> z) const;
  // A feature that the fit never saw is 0 in every support vector. So where a new row has some, its distance to each
  // grows alike, and all its kernel values shrink by this factor.
  [[nodiscard]] double fade(Unseen unseen) const;

  void save(Archive& archive) const;
  static ResolvedKernel load(Archive& archive, Index features, const KernelCallable& callable);
};

// The keys start with `name`.
void save_function(Archive& archive, const std::string& name, const backend::KernelFunction& function);
backend::KernelFunction load_function(Archive& archive, const std::string& name);

}  // namespace gramian::detail
