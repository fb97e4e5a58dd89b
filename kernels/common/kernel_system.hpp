// Conjugate gradients on (K + Λ)α = y, where Λ = ridge / weights: the arithmetic on each row, which both devices run.
// src/engines/iterative/kernel_ridge/ has the method.
#pragma once

#include "common/row_steps.hpp"

namespace gramian::backend {

GRAMIAN_SHARED double ridge_diagonal(double ridge, double weight) { return smaller(ridge / weight, 1e300); }

// Arrays in the device's memory, with a number for each row.
struct SystemVectors {
  double* y;
  double* weights;
  double* alpha;
  // Kα
  double* fitted;
  // The residual r, after the preconditioner.
  double* z;
  // That preconditioner is Λ⁻¹(r − correction).
  double* correction;
  double* direction;
  // The latest product with K, before the kernel's gain.
  double* product;

  static constexpr Index count = 8;
};

// In the order of a step. Each comment says what the stage writes, and then what it adds up.
enum class SystemStage {
  precondition,  // `z`; the residual times z, as `slope`
  turn,          // direction = z + t · direction
  measure,       // the `curvature` along the direction, whose product is at hand
  advance,       // α += t · direction, `fitted` with it, and z = Λ⁻¹r; the sums of `check`
  check,         // `fitted` from the product with α, and z = Λ⁻¹r; the `loss`, the `gap`, and the penalty as `size`
};

// One visit to `rows` rows from `first` on.
struct SystemSweep {
  SystemVectors vectors;
  Index first;
  Index rows;
  double ridge;
  double gain;
  SystemStage stage = SystemStage::check;
  double t = 0;

  GRAMIAN_SHARED void apply(Index i, RowSums& sums) const {
    const SystemVectors& v = vectors;
    const double diagonal = ridge_diagonal(ridge, v.weights[i]);
    const auto residual = [&] { return v.y[i] - v.fitted[i] - (diagonal * v.alpha[i]); };
    switch (stage) {
      case SystemStage::precondition:
        v.z[i] -= v.correction[i] / diagonal;
        sums.slope += residual() * v.z[i];
        return;
      case SystemStage::turn: v.direction[i] = v.z[i] + (t * v.direction[i]); return;
      case SystemStage::measure:
        sums.curvature += v.direction[i] * ((gain * v.product[i]) + (diagonal * v.direction[i]));
        return;
      case SystemStage::advance:
        v.alpha[i] += t * v.direction[i];
        v.fitted[i] += t * gain * v.product[i];
        break;
      case SystemStage::check: v.fitted[i] = gain * v.product[i]; break;
    }
    // The objective is Σ weight · (y − Kα)² + ridge · αᵀKα, and α is its own dual point, with a gap of Σ weight · r².
    const double r = residual();
    v.z[i] = r / diagonal;
    sums.loss += v.weights[i] * (v.y[i] - v.fitted[i]) * (v.y[i] - v.fitted[i]);
    sums.size += ridge * v.alpha[i] * v.fitted[i];
    sums.gap += v.weights[i] * r * r;
  }
};

}  // namespace gramian::backend
