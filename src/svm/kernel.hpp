// A kernel with its options resolved, and what rounding does to it.
#pragma once

#include <gramian/svm.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "backend.hpp"
#include "data/archive.hpp"

namespace gramian::detail {

// Throws an OptionError for a parameter that is wrong whatever the data.
void check_kernel(const Kernel& kernel);

struct ResolvedKernel {
  backend::KernelFunction function;
  double gamma = 1;
  // Subtracted from every row, where that leaves the problem the same, so that float32 keeps the digits that matter.
  std::vector<double> centre;

  static ResolvedKernel of(const Kernel& kernel, const MatrixView& x, int threads, const backend::Watch& watch);

  [[nodiscard]] bool is_linear() const { return function.kind == backend::KernelKind::linear; }
  [[nodiscard]] backend::KernelPlan plan() const;

  void save(Archive& archive) const;
  static ResolvedKernel load(Archive& archive, Index features);
};

// The squared norm of each row's point.
std::vector<double> point_norms(const backend::KernelPlan& plan, const MatrixView& x, int threads,
                                const backend::Watch& watch);

// Sizes of kernel values and of their rounding errors. Every norm here is a squared norm of a point.
class Rounding {
 public:
  explicit Rounding(const backend::KernelPlan& plan);

  // No kernel value between points of these norms is larger.
  [[nodiscard]] double largest_value(double norm, double other_norm) const;
  // The likely size of the error in such a value, in units of the precision's roundoff.
  [[nodiscard]] double value_error(double norm, double other_norm) const;
  // The same for Σ weights[k] · K(x, points[k]), where x's norm is up to `reach`, and the errors are independent.
  [[nodiscard]] double sum_error(std::span<const Index> points, std::span<const double> weights,
                                 std::span<const double> norms, double reach) const;
  // Whether float32 has the range for points up to this norm, and a few correct digits in their kernel values.
  [[nodiscard]] bool suits_float32(double norm) const;

  static double roundoff(backend::Precision precision);
  static bool in_float32_range(double magnitude);

 private:
  backend::KernelFunction function_;
  double dot_growth_;
};

}  // namespace gramian::detail
