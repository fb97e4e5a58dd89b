// Products with a narrow kernel's matrix that skip the pairs of rows that lie far apart. They are accurate enough to
// steer conjugate gradients, and are never what proves an answer.
#pragma once

#include <memory>

#include "engines/dual/locality/local_kernel.hpp"
#include "engines/feature_space.hpp"

namespace gramian::detail {

// The precision in which a product with so many rows has an error of `tolerance` times the length of the vector.
backend::Precision rough_precision(Index rows, double tolerance);

class NearProduct {
 public:
  // It aims at an error of `tolerance` times the length of the vector. It returns null if too little could be skipped.
  // Needs: a space whose rows are all on this rank. It borrows the training and the space.
  static std::unique_ptr<NearProduct> where_it_pays(const Training& training, const FeatureSpace& space,
                                                    const backend::KernelPlan& distances, std::span<const Index> rows,
                                                    double tolerance);
  NearProduct(const Training& training, const FeatureSpace& space, backend::KernelPlan distances,
              std::span<const Index> rows, double tolerance);

  // Kv, on every rank.
  std::vector<double> times(std::span<const double> v);

 private:
  const Training& training_;
  Numbers x_;
  LocalKernel kernel_;
  WeightedPoints sources_;
  BoxTree targets_;
  // The kernel values that may be left out.
  double negligible_;
  backend::Precision precision_;
};

}  // namespace gramian::detail
