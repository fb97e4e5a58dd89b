// The operations of backend::Backend on a GPU, which says what each does. Needs: the GPU current.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend.hpp"
#include "cuda/device.hpp"

namespace gramian::backend::cuda {

std::vector<double> gram(Device& device, const Design& design, const Watch& watch);
std::vector<double> residual_products(Device& device, const Design& design, std::span<const double> w,
                                      const Watch& watch);
void evaluate(Device& device, const Design& design, std::span<const double> w, std::span<double> values,
              const Watch& watch);
std::unique_ptr<Factor> cholesky(Device& device, std::span<const double> matrix, Index order);
std::unique_ptr<Points> points(Device& device, const KernelPlan& plan, const MatrixView& x, std::span<const Index> rows,
                               Precision precision, const Watch& watch);

}  // namespace gramian::backend::cuda
