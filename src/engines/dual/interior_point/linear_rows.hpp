#pragma once

#include <span>
#include <vector>

#include "engines/dual/solver_control.hpp"
#include "engines/feature_space.hpp"

namespace gramian::detail {

// Φ for some rows, as the interior point reads it. It is held in the device's memory if there is room, and otherwise
// made afresh in each pass. A rank holds its own rows, and the sums below run over the rows of all the ranks.
class LinearRows {
 public:
  // The rows ascend. With `may_centre`, each term's mean is subtracted, unless the terms are made afresh by a basis.
  LinearRows(const SolverControl& control, const FeatureSpace& space, std::span<const Index> rows, bool may_centre);

  [[nodiscard]] backend::Algebra& algebra() const { return device_->algebra(); }
  // The weights that turn a sum over the rows into their mean.
  [[nodiscard]] std::vector<double> even_weights() const {
    return std::vector(rows(), 1 / static_cast<double>(all_rows_));
  }
  [[nodiscard]] Index rows() const { return x_.rows(); }
  [[nodiscard]] Index terms() const { return plan_.terms(); }
  // The mean that was taken from each term.
  [[nodiscard]] const std::vector<double>& centre() const { return centre_; }

  // [Φ Y]ᵀW[Φ Y]
  [[nodiscard]] backend::Dense gram(const backend::Dense& y, std::span<const double> weights) const;
  // Φᵀy
  [[nodiscard]] std::vector<double> project(std::span<const double> y) const;
  // Φw
  [[nodiscard]] std::vector<double> evaluate(std::vector<double> w) const;

 private:
  const SolverControl& control_;
  std::unique_ptr<backend::Backend> device_;
  Index all_rows_;
  Numbers x_;
  backend::BasisPlan plan_;
  // The plan without its whitening. In a product with a vector it is cheaper to whiten the vector than every row.
  backend::BasisPlan plain_;
  std::vector<double> centre_;
};

}  // namespace gramian::detail
