// Stored lines of one problem's kernel matrix, for points so wide that computing a value costs more than reading it.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "cpu/dual/kernel_matrix.hpp"

namespace gramian::backend::cpu {

template <class T>
class LineCache {
 public:
  using Scratch = typename KernelMatrix<T>::Scratch;

  // A line has a value for each of `points`, and there is one to be had for each of so many positions.
  // Needs: `slots` no fewer than a working set.
  LineCache(const KernelMatrix<T>& matrix, std::span<const Index> points, Index positions, Index slots);

  // As KernelMatrix::square, for the variables at `positions`. It computes only what no line holds.
  void square(std::span<const Index> positions, T* out, Scratch& scratch) const;

  // gradient += Σₖ steps[k] · line moved[k]. Where missing lines leave part of a panel empty, it fetches `likely`
  // ones too, since they cost nothing there. The lines used longest ago make room.
  void apply(std::span<const Index> moved, std::span<const double> steps, std::span<const Index> likely,
             const std::function<Index(Index position)>& source_of, std::span<double> gradient, Scratch& scratch,
             const Watch& watch);

 private:
  static constexpr Index absent = -1;

  [[nodiscard]] T* line(Index slot) const { return &lines_[slot * stride_]; }
  std::vector<Index> claim_slots(Index count);

  const KernelMatrix<T>& matrix_;
  std::span<const Index> points_;
  Index slots_;
  Index stride_;
  Buffer<T> lines_;
  std::vector<Index> slot_of_;    // by position
  std::vector<Index> owner_;      // by slot
  std::vector<Index> last_used_;  // by slot
  Index clock_ = 0;
};

}  // namespace gramian::backend::cpu
