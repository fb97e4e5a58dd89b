// The vectors of a kernel system, on the device, and the products with K that fill them. Each rank keeps up only its
// own rows, and the ranks join a vector when K is to multiply it.
#pragma once

#include "backend/iterative.hpp"
#include "engines/iterative/kernel_ridge/kernel_system.hpp"
#include "engines/iterative/kernel_ridge/near_product.hpp"

namespace gramian::detail {

using backend::SystemStage;

class SystemState {
 public:
  // It starts at α = 0. Rough products aim at an error of `tolerance` times the length of the vector.
  // It borrows the first three.
  SystemState(const Training& training, const FeatureSpace& space, const KernelSystem& system, double tolerance);

  [[nodiscard]] const backend::SystemVectors& vectors() const { return sweep_.vectors; }
  // The sums are over all the ranks.
  backend::RowSums sweep(SystemStage stage, double t = 0);

  // These take one of the vectors, and leave K times it in `product`. A rough product is only for steering.
  void multiply(double* v);
  void multiply_roughly(double* v);
  [[nodiscard]] bool has_rough_products() const { return near_ || in_float32_; }
  void end_rough_products();

  // One of the vectors, whole on every rank.
  [[nodiscard]] std::vector<double> fetch(const double* vector) const;

 private:
  void choose_rough_products(const FeatureSpace& space, std::span<const Index> rows, double tolerance);
  void share(double* v);
  void multiply_by(backend::KernelProduct& matrix, double* v);

  const Training& training_;
  backend::IterativeOperations& device_;
  Index size_;
  std::unique_ptr<backend::Storage> storage_;
  backend::SystemSweep sweep_{};
  std::unique_ptr<backend::KernelProduct> exact_;
  // At most one kind of rough product is in use. That in float32 borrows the plan.
  std::unique_ptr<NearProduct> near_;
  std::optional<backend::KernelPlan> distances_;
  std::unique_ptr<backend::KernelProduct> in_float32_;
};

}  // namespace gramian::detail
