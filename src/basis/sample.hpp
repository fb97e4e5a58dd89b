// The rows from which knots and centres are chosen.
#pragma once

#include <vector>

#include "training/training.hpp"

namespace gramian::detail {

// Distinct rows, in an order that the seed shuffles. Where it holds every row, it is the same whatever their order,
// and whether a row is repeated or weighted.
struct Sample {
  Index columns;
  // By rows.
  std::vector<double> values = {};
  // A row's repeats are summed.
  std::vector<double> weights = {};

  [[nodiscard]] Index rows() const { return std::ssize(weights); }
  [[nodiscard]] MatrixView view() const { return MatrixView::by_rows(values.data(), rows(), columns); }
};

// From up to 65,536 rows of positive weight, fewer where they are wide, but `wanted` at least.
Sample take_sample(const Training& training, Index wanted);

}  // namespace gramian::detail
