// The Gram engine's operations on the CPU. backend.hpp says what each does.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend.hpp"

namespace gramian::backend::cpu {

std::vector<double> gram(const Design& design, Resources resources, const Watch& watch);
std::vector<double> residual_products(const Design& design, std::span<const double> w, Resources resources,
                                      const Watch& watch);
void evaluate(const Design& design, std::span<const double> w, std::span<double> values, Resources resources,
              const Watch& watch);
std::unique_ptr<Factor> cholesky(std::vector<double> matrix, Index order, Resources resources, const Watch& watch);

}  // namespace gramian::backend::cpu
