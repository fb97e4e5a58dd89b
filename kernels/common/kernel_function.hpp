// The plain data behind the kernels. Their formulas are in formulas-inl.hpp.
#pragma once

#include <type_traits>

#include "common/portable.hpp"

namespace gramian::backend {

// rbf_far is rbf for points so far out that their norms would cancel, and it subtracts their coordinates instead.
enum class KernelKind { linear, poly, rbf, sigmoid, laplacian, rbf_far };

struct KernelFunction {
  KernelKind kind = KernelKind::linear;
  int degree = 1;
  double coef0 = 0;

  bool operator==(const KernelFunction&) const = default;
};

// What is summed over the coordinates: xz, |x − z| or (x − z)².
enum class Metric { dot, blocks, squares };

GRAMIAN_SHARED constexpr Metric metric_of(KernelKind kind) {
  return kind == KernelKind::laplacian ? Metric::blocks : kind == KernelKind::rbf_far ? Metric::squares : Metric::dot;
}

// Whether a distance takes the place of the dot product.
GRAMIAN_SHARED constexpr bool by_distance(KernelKind kind) { return metric_of(kind) != Metric::dot; }

// One coordinate of a point. It is centred in double, so that a large offset costs float32 no digits.
template <class T>
GRAMIAN_SHARED T coordinate(double x, double shift, double scale) {
  return static_cast<T>((x - shift) * scale);
}

// Calls use(kind) with the kind as a compile-time constant, to keep the choice out of inner loops.
template <class Use>
decltype(auto) with_kind(KernelKind kind, const Use& use) {
  switch (kind) {
    case KernelKind::poly: return use(std::integral_constant<KernelKind, KernelKind::poly>{});
    case KernelKind::rbf: return use(std::integral_constant<KernelKind, KernelKind::rbf>{});
    case KernelKind::sigmoid: return use(std::integral_constant<KernelKind, KernelKind::sigmoid>{});
    case KernelKind::laplacian: return use(std::integral_constant<KernelKind, KernelKind::laplacian>{});
    case KernelKind::rbf_far: return use(std::integral_constant<KernelKind, KernelKind::rbf_far>{});
    case KernelKind::linear: break;
  }
  return use(std::integral_constant<KernelKind, KernelKind::linear>{});
}

}  // namespace gramian::backend
