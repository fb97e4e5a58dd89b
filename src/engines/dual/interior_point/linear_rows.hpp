#pragma once

#include <span>
#include <vector>

#include "engines/dual/solver_control.hpp"
#include "engines/feature_space.hpp"

namespace gramian::detail {

// Φ for some rows, as the interior point reads it. For many passes it is held in the device's memory, if there is room.
// Otherwise it is made afresh in each. A rank holds its own rows, and the sums below run over the rows of all the
// ranks.
class LinearRows {
 public:
  // With `mean`, each term's mean is subtracted, unless the terms are made afresh by a basis.
  enum class Centring { none, mean };
  enum class Passes { few, many };

  // The rows ascend.
  LinearRows(const SolverControl& control, const FeatureSpace& space, std::span<const Index> rows, Centring centring,
             Passes passes = Passes::many);

  [[nodiscard]] backend::Algebra& algebra() const { return device_->algebra(); }
  [[nodiscard]] Index rows() const { return x_.rows(); }
  [[nodiscard]] Index terms() const { return plan_.terms(); }
  // The mean that was taken from each term.
  [[nodiscard]] const std::vector<double>& centre() const { return centre_; }

  // The mean square of each term.
  [[nodiscard]] std::vector<double> mean_squares() const;
  // [Φ Y]ᵀW[Φ Y]. Here and below, a matrix may be in the device's memory.
  [[nodiscard]] backend::Dense gram(const backend::Matrix& y, const backend::Matrix& weights) const;
  // Φᵀy
  [[nodiscard]] std::vector<double> project(const backend::Matrix& y) const;
  // Φw, in host memory or at a place in the device's.
  [[nodiscard]] std::vector<double> evaluate(std::vector<double> w) const;
  void evaluate(std::vector<double> w, double* place) const;

 private:
  // The weights that turn a sum over the rows into their mean.
  [[nodiscard]] std::vector<double> even_weights() const {
    return std::vector(rows(), 1 / static_cast<double>(all_rows_));
  }
  // The weights of the plain plan's terms that give Φw.
  [[nodiscard]] backend::Dense plain_weights(std::vector<double> w) const;

  const SolverControl& control_;
  std::unique_ptr<backend::Backend> device_;
  Index all_rows_;
  Numbers x_;
  backend::BasisPlan plan_;
  // The plan without its whitening. In a product with a vector it is cheaper to whiten the vector than every row.
  backend::BasisPlan plain_;
  std::vector<double> centre_;
};

// The rows of a problem's variables, each once.
std::vector<Index> distinct_rows(const DualProblem& problem);
// Centring leaves a problem as it is if its Σβ is 0.
LinearRows::Centring centring_for(const DualProblem& problem);

}  // namespace gramian::detail
