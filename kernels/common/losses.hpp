// The losses of the iterative engine, for one row with the score z.
//
// Each is the largest value of dual(β) − βz over a dual variable β, and the β that attains it is minus its derivative.
// So for any other β, loss(z) − dual(β) + βz is that row's share of the duality gap, and is never negative.
#pragma once

#include <cmath>

#include "common/portable.hpp"

namespace gramian::backend {

// Least squares is the squared hinge about a tube of no width.
enum class LossKind { hinge, squared_hinge, logistic, softmax };

struct Example {
  // The target. It is −1 or 1 for two classes, and the class's number under the softmax.
  double y;
  // The positive factor on the row's loss.
  double cost;
};

// A dual variable, with the rate at which it falls as the score rises. That rate is the loss's second derivative.
struct Slope {
  double dual;
  double curvature;
};

GRAMIAN_SHARED double clamped(double value, double least, double greatest) {
  return smaller(larger(value, least), greatest);
}
GRAMIAN_SHARED double times_its_log(double p) { return p > 0 ? p * ::log(p) : 0; }

// Any loss of one score, which is all but the softmax.
struct RowLoss {
  LossKind kind = LossKind::squared_hinge;
  // Whether only a score on the wrong side of y = ±1 costs. Otherwise any that is over `epsilon` from y does.
  bool classifies = false;
  double epsilon = 0;

  [[nodiscard]] GRAMIAN_SHARED bool is_quadratic() const {
    return kind == LossKind::squared_hinge && !classifies && epsilon == 0;
  }
  // The bounds on β.
  [[nodiscard]] GRAMIAN_SHARED double bound(Example row) const {
    return kind == LossKind::squared_hinge ? HUGE_VAL : row.cost;
  }
  [[nodiscard]] GRAMIAN_SHARED double lower(Example row) const { return classifies && row.y > 0 ? 0 : -bound(row); }
  [[nodiscard]] GRAMIAN_SHARED double upper(Example row) const { return classifies && row.y < 0 ? 0 : bound(row); }
  // Minus the second derivative of either hinge's dual.
  [[nodiscard]] GRAMIAN_SHARED double bend(Example row) const { return kind == LossKind::hinge ? 0 : 0.5 / row.cost; }

  [[nodiscard]] GRAMIAN_SHARED double at(Example row, double z) const {
    if (kind == LossKind::logistic) return row.cost * (larger(-row.y * z, 0.0) + ::log1p(::exp(-::fabs(z))));
    const double slack = larger(classifies ? row.y * (row.y - z) : ::fabs(row.y - z) - epsilon, 0.0);
    return row.cost * slack * (kind == LossKind::hinge ? 1 : slack);
  }

  [[nodiscard]] GRAMIAN_SHARED double gap(Example row, double z, double dual) const {
    if (kind == LossKind::logistic) {
      const double wrong = row.y * dual / row.cost;
      return at(row, z) + (row.cost * (times_its_log(wrong) + times_its_log(1 - wrong))) + (dual * z);
    }
    return at(row, z) - (dual * (row.y - z)) + (epsilon * ::fabs(dual)) + (bend(row) * dual * dual / 2);
  }

  // For either hinge, the β that maximises dual(β) − βz − stiffness · (β − anchor)² / 2. That is a step of dual
  // coordinate descent, and also the derivative of the hinge as an augmented Lagrangian smooths it.
  [[nodiscard]] GRAMIAN_SHARED Slope best_dual(Example row, double z, double anchor, double stiffness) const {
    const double pull = row.y - z + (stiffness * anchor);
    const double give = 1 / (stiffness + bend(row));
    const double free = (pull - clamped(pull, -epsilon, epsilon)) * give;
    const double dual = clamped(free, lower(row), upper(row));
    return {dual, dual == free && ::fabs(pull) >= epsilon ? give : 0};
  }

  // The plain hinge has no second derivative, so its corner is rounded over `width` of the score, about `multiplier`.
  [[nodiscard]] GRAMIAN_SHARED Slope slope(Example row, double z, double multiplier, double width) const {
    if (kind != LossKind::logistic)
      return best_dual(row, z, multiplier, kind == LossKind::hinge ? width / row.cost : 0);
    const double odds = ::exp(-::fabs(z));
    const double likelier = 1 / (1 + odds);
    return {row.y * row.cost * (row.y * z > 0 ? odds * likelier : likelier), row.cost * odds * likelier * likelier};
  }

  // For either hinge, how steeply the dual could still rise by moving this β within its bounds.
  [[nodiscard]] GRAMIAN_SHARED double violation(Example row, double z, double dual) const {
    const double rise = row.y - z - (bend(row) * dual);
    const double upwards = dual < upper(row) ? rise - (dual >= 0 ? epsilon : -epsilon) : 0;
    const double downwards = dual > lower(row) ? (dual > 0 ? epsilon : -epsilon) - rise : 0;
    return larger(larger(upwards, downwards), 0.0);
  }
};

}  // namespace gramian::backend
