// The rows that a kernel compares: the caller's own, or what scaling and a basis make of them.
#pragma once

#include <memory>
#include <optional>

#include "basis/kernel.hpp"
#include "basis/resolved_basis.hpp"

namespace gramian::detail {

// Φ, held whole in a device's memory.
struct LiftedRows {
  LiftedRows(backend::Backend& device, const backend::BasisPlan& plan, const backend::Matrix& x,
             const backend::Watch& watch);

  std::unique_ptr<backend::Storage> storage;
  backend::Matrix rows;
};

class KernelRows {
 public:
  // `kernel_values` is about how many the fit will compute, which chooses the device.
  KernelRows(Training& training, const Basis& requested, Scale scale, const Kernel& chosen,
             ResolvedKernel::Weights weights, double kernel_values);

  // Nothing, where the rows are the caller's.
  std::optional<ResolvedBasis> basis;
  backend::Backend& device;
  // Those of weight 0 may hold anything.
  backend::Matrix x;
  ResolvedKernel kernel;

 private:
  std::optional<LiftedRows> lifted_;
};

}  // namespace gramian::detail
