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
  struct Use {
    ResolvedKernel::Weights weights = ResolvedKernel::Weights::any;
    // About how many floating-point operations the fit takes for each term, which chooses the device.
    double operations = 0;
    // The interior point makes Φ for itself: x then stays the caller's, and the kernel is not centred.
    bool streams = false;
  };

  KernelRows(Training& training, const Basis& requested, Scale scale, const Kernel& chosen, Use use);
  KernelRows(const KernelRows&) = delete;
  KernelRows& operator=(const KernelRows&) = delete;
  ~KernelRows() = default;

  // Nothing, where the rows are the caller's.
  std::optional<ResolvedBasis> basis;
  backend::Backend& device;
  // Those of weight 0 may hold anything.
  backend::Matrix x;
  bool streams;
  ResolvedKernel kernel;
  backend::KernelPlan plan;
  // For a precomputed kernel, the column of x that stands for each row.
  std::vector<Index> columns;
  // The squared norm of each row's point, and 0 for a row of weight 0. It is empty for rows that stream.
  std::vector<double> norms;

  // What is left of the device's memory.
  [[nodiscard]] Index memory() const;
  // The part of that worth taking for problems of up to so many variables.
  [[nodiscard]] Index memory_for(Index largest) const;
  [[nodiscard]] bool has_gamma() const { return !kernel.is_linear(); }

 private:
  void lift(Training& training, const Kernel& chosen, Use use);
  void read_entries(Training& training, const Kernel& chosen);

  const Runtime& runtime_;
  std::optional<LiftedRows> lifted_;
  Numbers on_host_;
};

}  // namespace gramian::detail
