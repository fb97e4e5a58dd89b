#pragma once

#include <optional>
#include <span>
#include <vector>

#include "svm/dual_problem.hpp"
#include "svm/kernel_rows.hpp"

namespace gramian::detail {

// Φ for some rows, as the interior point reads it: in the device's memory if there is room, and streamed if not.
class LinearRows {
 public:
  // `basis` may be null. The rows ascend. Φ is centred, if it may be and can.
  LinearRows(const DualSetting& setting, const backend::BasisPlan* basis, const backend::Matrix& x,
             std::span<const Index> rows, bool may_centre);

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
  const DualSetting& setting_;
  Numbers x_;
  std::optional<LiftedRows> lifted_;
  backend::BasisPlan plan_;
  // The same without its whitening, which a product with a vector does better to apply to the vector.
  backend::BasisPlan plain_;
  std::vector<double> centre_;
};

}  // namespace gramian::detail
