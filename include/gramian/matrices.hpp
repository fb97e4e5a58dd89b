// The building blocks: the design matrix, the Gram matrix and the kernel matrix. Each is float64, row after row, and is
// either returned in host memory or written to the caller's device memory, which must be of exactly its size.
#pragma once

#include <gramian/basis.hpp>
#include <gramian/context.hpp>
#include <gramian/data.hpp>
#include <gramian/export.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gramian {

namespace detail {
struct FeatureMapBody;
}

/// The options of a FeatureMap.
struct FeatureMapOptions {
  /// The terms.
  Basis basis = {};
  /// What is done to each numeric column before the basis.
  Scale scale = Scale::none;
  /// Whether the first term is the constant 1.
  bool intercept = true;
};

/// A basis with its knots, ranges and centres learnt from some rows. It never changes, and copies are cheap.
class GRAMIAN_API FeatureMap {
 public:
  /// Learns from the rows `x`.
  FeatureMap(Context& context, const FeatureMapOptions& options, const Features& x);

  /// The names of Φ's columns. The constant is "1".
  [[nodiscard]] std::span<const std::string> terms() const noexcept;

 private:
  friend struct detail::FeatureMapBody;
  std::shared_ptr<const detail::FeatureMapBody> body_;
};

/// The design matrix Φ, which has a row for each row of x, and a column for each term.
GRAMIAN_API std::vector<double> design_matrix(Context& context, const FeatureMap& map, const Features& x,
                                              const Control& control = {});
/// The same, written to `out` in the GPU's memory.
GRAMIAN_API void design_matrix(Context& context, const FeatureMap& map, const Features& x, DeviceSpan out,
                               const Control& control = {});

/// The Gram matrix ΦᵀΦ, for which Φ is never held whole.
GRAMIAN_API std::vector<double> gram_matrix(Context& context, const FeatureMap& map, const Features& x,
                                            const Control& control = {});
/// The same, written to `out` in the GPU's memory.
GRAMIAN_API void gram_matrix(Context& context, const FeatureMap& map, const Features& x, DeviceSpan out,
                             const Control& control = {});

/// The kernel matrix K(xᵢ, zⱼ), which has a row for each row of x, and a column for each row of z. A rule for γ reads
/// z.
GRAMIAN_API std::vector<double> kernel_matrix(Context& context, const Kernel& kernel, const Features& x,
                                              const Features& z, const Control& control = {});
/// The same, written to `out` in the GPU's memory.
GRAMIAN_API void kernel_matrix(Context& context, const Kernel& kernel, const Features& x, const Features& z,
                               DeviceSpan out, const Control& control = {});

}  // namespace gramian
