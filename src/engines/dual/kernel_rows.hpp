// The rows that a kernel compares: the caller's own, or what scaling and a basis make of them.
#pragma once

#include <memory>
#include <optional>

#include "basis/kernel.hpp"
#include "basis/resolved_basis.hpp"
#include "engines/dual/rounding.hpp"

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
  // This rank's own.
  backend::Backend& device;
  // This rank's run of the rows. Those of weight 0 may hold anything. The lists below are for all the rows.
  backend::Matrix x;
  RowSplit split;
  // Alone, until every rank has all the rows. Then the ranks, among which whole problems are dealt.
  Group dealers;
  // What a row takes in host memory, on average.
  Index row_bytes = 0;
  bool streams;
  ResolvedKernel kernel;
  backend::KernelPlan plan;
  Rounding rounding;
  // For a precomputed kernel, the column of x that stands for each row.
  std::vector<Index> columns;
  // The squared norm of each row's point, and 0 for a row of weight 0. It is empty for rows that stream.
  std::vector<double> norms;

  // Point p is row rows[p]. `memory` is their part of the device's.
  [[nodiscard]] std::unique_ptr<backend::DualPoints> points(std::span<const Index> rows, backend::Precision precision,
                                                            const backend::Watch& watch, Index memory) const;
  // As RowSplit::gather.
  [[nodiscard]] Numbers gather(std::span<const Index> rows) const { return split.gather(runtime_, x, rows); }
  // Gives every rank all the rows.
  void replicate();
  // The bytes that this rank could spare for that.
  [[nodiscard]] Index room_for_rows() const;

  // What is left of the device's memory.
  [[nodiscard]] Index memory() const;
  // The part of that worth taking for problems of up to so many variables.
  [[nodiscard]] Index memory_for(Index largest) const;
  [[nodiscard]] bool has_gamma() const { return !kernel.is_linear(); }

 private:
  void lift(Training& training, const Kernel& chosen, Use use);
  void read_entries(Training& training, const Kernel& chosen);

  Runtime& runtime_;
  std::optional<LiftedRows> lifted_;
  Numbers replica_;
  Numbers on_host_;
};

}  // namespace gramian::detail
