// K, the kernel matrix of the training rows, as the decomposition solver sees it. It is never stored: a device holds
// the rows as points, and computes the values that it is asked for.
#pragma once

#include <memory>
#include <vector>

#include "engines/dual/rounding.hpp"
#include "engines/feature_space.hpp"

namespace gramian::detail {

class TrainingKernel {
 public:
  // `largest` is the number of variables in the largest problem. It refuses a kernel whose values would overflow.
  // It borrows the space.
  TrainingKernel(const Training& training, const FeatureSpace& space, Index largest);

  const DistributedRows& rows;
  const backend::KernelPlan& plan;
  const Rounding rounding;
  // The squared norm of each row's point, or 0 for a row of weight 0.
  const std::vector<double> norms;
  // The part of the device's memory that the points, their cache and a batch may take.
  const Index memory;

  // It is float32, unless that lacks the range or the digits for this kernel.
  [[nodiscard]] backend::Precision first_precision() const { return first_precision_; }
  // Point p is row p. They are kept, with their cache, until the other precision is asked for.
  backend::DualPoints& all_points(backend::Precision precision, const backend::Watch& watch);
  // The precision that was last asked for.
  [[nodiscard]] backend::Precision held_precision() const { return precision_; }

 private:
  backend::Precision first_precision_ = backend::Precision::float32;
  backend::Precision precision_ = backend::Precision::float32;
  std::unique_ptr<backend::DualPoints> points_;
};

}  // namespace gramian::detail
