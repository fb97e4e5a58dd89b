#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engines/dual/dual_setting.hpp"
#include "engines/dual/kernel_rows.hpp"

namespace gramian::detail {

// Φ for some rows, as the interior point reads it: in the device's memory if there is room, and streamed if not.
// It holds this rank's own. Sums are over those of all the ranks.
class LinearRows {
 public:
  // The rows ascend. Φ is centred, if it may be and can.
  LinearRows(const DualSetting& setting, const KernelRows& source, std::span<const Index> rows, bool may_centre);

  [[nodiscard]] backend::Algebra& algebra() const { return device_->algebra(); }
  // A weight of 1 in all, spread evenly over the rows of all the ranks.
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
  const DualSetting& setting_;
  std::unique_ptr<backend::Backend> device_;
  Index all_rows_;
  Numbers x_;
  std::optional<LiftedRows> lifted_;
  backend::BasisPlan plan_;
  // The same without its whitening, which a product with a vector does better to apply to the vector.
  backend::BasisPlan plain_;
  std::vector<double> centre_;
};

}  // namespace gramian::detail
