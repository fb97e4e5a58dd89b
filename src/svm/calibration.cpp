#include "svm/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gramian::detail {
namespace {

double logistic(double score) { return 0.5 + (0.5 * std::tanh(score / 2)); }

}  // namespace

Calibration calibrate(std::span<const double> f, std::span<const double> y, std::span<const double> weights) {
  const Index count = std::ssize(f);
  // Platt's targets count rows. Weights that sum to less than the number of rows are scaled up to it, since otherwise
  // every target would be near ½.
  const double unit = std::max(static_cast<double>(count) / std::accumulate(weights.begin(), weights.end(), 0.0), 1.0);
  double positives = 0;
  double negatives = 0;
  for (Index i = 0; i < count; ++i) (y[i] > 0 ? positives : negatives) += unit * weights[i];
  const auto target = [&](Index i) { return y[i] > 0 ? (positives + 1) / (positives + 2) : 1 / (negatives + 2); };
  const auto loss_at = [&](Calibration c) {
    double loss = 0;
    for (Index i = 0; i < count; ++i) {
      const double score = (c.slope * f[i]) + c.offset;
      loss += unit * weights[i] * (std::max(score, 0.0) + std::log1p(std::exp(-std::abs(score))) - (target(i) * score));
    }
    return loss;
  };

  Calibration best{0, std::log((positives + 1) / (negatives + 1))};
  double loss = loss_at(best);
  // Newton's method with backtracking. The limit of 100 steps and the 1e-12 added to the Hessian are LIBSVM's.
  for (int step = 0; step < 100; ++step) {
    // The gradient (a, b) and the Hessian [aa ab; ab bb], in the slope and the offset.
    double a = 0;
    double b = 0;
    double aa = 1e-12;
    double ab = 0;
    double bb = 1e-12;
    for (Index i = 0; i < count; ++i) {
      const double p = logistic((best.slope * f[i]) + best.offset);
      const double residual = unit * weights[i] * (p - target(i));
      const double curvature = unit * weights[i] * p * (1 - p);
      a += residual * f[i];
      b += residual;
      aa += curvature * f[i] * f[i];
      ab += curvature * f[i];
      bb += curvature;
    }
    const double determinant = (aa * bb * (1 + 1e-12)) - (ab * ab);
    const Calibration change{((bb * a) - (ab * b)) / determinant, ((aa * b) - (ab * a)) / determinant};
    if (!((a * change.slope) + (b * change.offset) > 1e-12 * loss)) break;
    for (int halvings = 0; halvings < 30; ++halvings) {
      const Calibration trial{best.slope - std::ldexp(change.slope, -halvings),
                              best.offset - std::ldexp(change.offset, -halvings)};
      if (const double lower = loss_at(trial); lower < loss) {
        std::tie(best, loss) = std::pair{trial, lower};
        break;
      }
    }
  }
  return best;
}

// It minimises pᵀQp = Σ (r_ba · p_a − r_ab · p_b)² with Σp = 1, so p is in proportion to (Q + 11ᵀ)⁻¹1.
void couple(std::span<const double> f, std::span<const double> sigmoids, std::span<double> scratch,
            std::span<double> shares) {
  const Index classes = std::ssize(shares);
  const auto q = [&](Index a, Index b) -> double& { return scratch[(a * classes) + b]; };
  std::ranges::fill(scratch, 1);
  std::ranges::fill(shares, 1);
  for (Index a = 0, pair = 0; a < classes; ++a) {
    for (Index b = a + 1; b < classes; ++b, ++pair) {
      const double second =
          std::clamp(logistic((sigmoids[2 * pair] * f[pair]) + sigmoids[(2 * pair) + 1]), 1e-7, 1 - 1e-7);
      q(a, a) += second * second;
      q(b, b) += (1 - second) * (1 - second);
      q(a, b) -= second * (1 - second);
    }
  }
  // Elimination on the upper triangle, which needs no pivots, as the matrix is positive definite.
  for (Index a = 0; a < classes; ++a) {
    for (Index b = a + 1; b < classes; ++b) {
      const double factor = q(a, b) / q(a, a);
      for (Index c = b; c < classes; ++c) q(b, c) -= factor * q(a, c);
      shares[b] -= factor * shares[a];
    }
  }
  double total = 0;
  for (Index a = classes - 1; a >= 0; --a) {
    for (Index b = a + 1; b < classes; ++b) shares[a] -= q(a, b) * shares[b];
    total += shares[a] = std::max(shares[a] / q(a, a), 0.0);
  }
  for (double& share : shares) share /= total;
}

}  // namespace gramian::detail
