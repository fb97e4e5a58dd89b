// What one pass learns of a column.
#pragma once

#include <cmath>

#include "common/portable.hpp"

namespace gramian::backend {

// Over the rows whose weight is not 0. A row's share is its weight over the number of rows, so that no mean overflows.
struct ColumnSums {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  // Of share · (x − centre), of share · (x − centre)², and of the shares where x is 0.
  double first = 0;
  double second = 0;
  double zeros = 0;

  GRAMIAN_SHARED void add(double x, double centre, double share) {
    least = smaller(least, x);
    greatest = larger(greatest, x);
    const double part = (x - centre) * share;
    first += part;
    second += part * (x - centre);
    zeros += x == 0 ? share : 0;
  }

  // As part of a whole, of whose rows these are that share.
  [[nodiscard]] ColumnSums times(double share) const {
    return {least, greatest, share * first, share * second, share * zeros};
  }

  GRAMIAN_SHARED void merge(const ColumnSums& other) {
    least = smaller(least, other.least);
    greatest = larger(greatest, other.greatest);
    first += other.first;
    second += other.second;
    zeros += other.zeros;
  }
};

}  // namespace gramian::backend
