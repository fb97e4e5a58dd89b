// Prediction under a narrow kernel, which skips the support vectors that are too far from a row to matter.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/host.hpp"
#include "engines/dual/locality/local_kernel.hpp"

namespace gramian::detail {

// What a kernel model computes: the expansion, over these points, under this kernel. All three are borrowed.
struct KernelExpansion {
  const backend::KernelPlan& plan;
  const backend::Matrix& points;
  const backend::Expansion& expansion;
};

// How a model may skip. The terms that an output leaves out add up to less than the `budget` given here.
struct Skipping {
  // Returns nothing if a sample of the support vectors shows that too little could be skipped.
  static std::optional<Skipping> of(KernelExpansion model, double budget);

  backend::KernelPlan distances;
  // A term under this is left out.
  double negligible;
  // So is every support vector beyond this distance.
  float reach;
};

// As backend::Points::expand, for rows in host memory. It returns false, with nothing done, where there are too few
// rows to repay building a tree, or where the tree proves to exclude too little.
bool expand_locally(KernelExpansion model, const Skipping& skipping, const backend::Matrix& rows,
                    const LocalKernel::Means& means, backend::Precision precision, std::span<double> outputs,
                    const backend::Watch& watch);

// As backend::row_kernel. The result borrows the model's plan, and `skipping`.
std::unique_ptr<backend::RowKernel> local_row_kernel(KernelExpansion model, const Skipping& skipping,
                                                     backend::Precision precision);

}  // namespace gramian::detail
