// The plain data behind the kernels. Their formulas are in formulas-inl.hpp.
#pragma once

#include <type_traits>

#include "common/portable.hpp"

namespace gramian::backend {

enum class KernelKind { linear, poly, rbf, sigmoid, laplacian };

struct KernelFunction {
  KernelKind kind = KernelKind::linear;
  int degree = 1;
  double coef0 = 0;

  bool operator==(const KernelFunction&) const = default;
};

// Whether the kernel is a function of ‖x−z‖₁, which then takes the place of the dot product.
GRAMIAN_SHARED constexpr bool by_distance(KernelKind kind) { return kind == KernelKind::laplacian; }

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
    case KernelKind::linear: break;
  }
  return use(std::integral_constant<KernelKind, KernelKind::linear>{});
}

}  // namespace gramian::backend
