// The check behind `converged`: gradients recomputed from β alone, in float64.
#pragma once

#include <span>
#include <vector>

#include "engines/dual/dual_problem.hpp"
#include "engines/dual/dual_setting.hpp"
#include "engines/dual/kernel_rows.hpp"

namespace gramian::detail {

struct GradientError {
  // The largest difference found between a kept gradient and its recomputation.
  double observed = 0;
  // The estimated error of the recomputation itself.
  double floor = 0;
};

// Recomputes each gradient that lies within the error of `precision` of a worst violator, which makes the problem's
// `violation` that of float64.
std::vector<GradientError> check_violations(const DualSetting& setting, const KernelRows& rows,
                                            backend::DualPoints& points, backend::Precision precision,
                                            std::span<DualProblem* const> problems);

}  // namespace gramian::detail
