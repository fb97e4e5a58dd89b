// One row's part in the log-loss of a multinomial model, and in its derivatives.
#pragma once

#include <cmath>

#include "common/portable.hpp"

namespace gramian::backend {

// Class 0 scores 0, and each of the `others` has a column in every array but the loss. Columns are `stride` apart.
// With Φ's rows scaled by `own` into Aₖ and by `cross` into Bₖ, the Hessian's blocks are AₖᵀAₖ, and −BₗᵀBₖ off the
// diagonal.
struct SoftmaxColumns {
  Index others;
  Index stride;
  const double* indicators;
  const double* weights;
  // The scores come in, and the weighted slopes p − y go out.
  double* scores;
  double* own;
  double* cross;
  // Not weighted.
  double* loss;

  [[nodiscard]] static Index count(Index others) { return (3 * others) + 1; }
  // `space` holds count(others) columns.
  static SoftmaxColumns in(double* space, Index others, Index stride, const double* indicators, const double* weights) {
    const Index size = others * stride;
    return {others, stride, indicators, weights, space, space + size, space + (2 * size), space + (3 * size)};
  }
};

// The likeliest class's 1 − p is summed from the rest, and not subtracted: near separation it is all that is left.
GRAMIAN_SHARED void softmax_row(const SoftmaxColumns& c, Index row) {
  const Index end = c.others * c.stride;
  double top = 0;
  double truth = 0;
  Index likeliest = -1;
  for (Index k = row; k < end; k += c.stride) {
    if (c.indicators[k] != 0) truth = c.scores[k];
    if (c.scores[k] <= top) continue;
    top = c.scores[k];
    likeliest = k;
  }
  double rest = likeliest < 0 ? 0 : ::exp(-top);
  for (Index k = row; k < end; k += c.stride) {
    c.scores[k] = ::exp(c.scores[k] - top);
    if (k != likeliest) rest += c.scores[k];
  }
  c.loss[row] = ::log1p(rest) + (top - truth);
  const double weight = c.weights[row];
  for (Index k = row; k < end; k += c.stride) {
    const double p = c.scores[k] / (1 + rest);
    const double not_p = k == likeliest ? rest / (1 + rest) : 1 - p;
    c.scores[k] = weight * (c.indicators[k] != 0 ? -not_p : p);
    c.own[k] = ::sqrt(weight * p * not_p);
    c.cross[k] = ::sqrt(weight) * p;
  }
}

}  // namespace gramian::backend
