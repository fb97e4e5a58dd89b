// The plain data behind the kernels. Their formulas are in formulas-inl.hpp.
#pragma once

#include <type_traits>

#include "common/portable.hpp"

namespace gramian::backend {

enum class KernelKind { linear, poly, rbf, sigmoid };

struct KernelFunction {
  KernelKind kind = KernelKind::linear;
  int degree = 1;
  double coef0 = 0;
};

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
    case KernelKind::linear: break;
  }
  return use(std::integral_constant<KernelKind, KernelKind::linear>{});
}

}  // namespace gramian::backend
