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

struct FeatureMapOptions {
  Basis basis = {};
  Scale scale = Scale::none;
  /// Whether the first term is the constant 1.
  bool intercept = true;
};

/// A basis with its knots, ranges and centres learnt from some rows. It never changes, and copies are cheap.
class GRAMIAN_API FeatureMap {
 public:
  FeatureMap(Context& context, const FeatureMapOptions& options, const Features& x);

  /// The names of Φ's columns. The constant is "1".
  [[nodiscard]] std::span<const std::string> terms() const noexcept;

 private:
  friend struct detail::FeatureMapBody;
  std::shared_ptr<const detail::FeatureMapBody> body_;
};

/// Φ: a row for each row of x, and a column for each term.
GRAMIAN_API std::vector<double> design_matrix(Context& context, const FeatureMap& map, const Features& x,
                                              const Control& control = {});
GRAMIAN_API void design_matrix(Context& context, const FeatureMap& map, const Features& x, DeviceSpan out,
                               const Control& control = {});

/// ΦᵀΦ, for which Φ is never held whole.
GRAMIAN_API std::vector<double> gram_matrix(Context& context, const FeatureMap& map, const Features& x,
                                            const Control& control = {});
GRAMIAN_API void gram_matrix(Context& context, const FeatureMap& map, const Features& x, DeviceSpan out,
                             const Control& control = {});

/// K(xᵢ, zⱼ): a row for each row of x, and a column for each row of z. A rule for γ reads z.
GRAMIAN_API std::vector<double> kernel_matrix(Context& context, const Kernel& kernel, const Features& x,
                                              const Features& z, const Control& control = {});
GRAMIAN_API void kernel_matrix(Context& context, const Kernel& kernel, const Features& x, const Features& z,
                               DeviceSpan out, const Control& control = {});

}  // namespace gramian
