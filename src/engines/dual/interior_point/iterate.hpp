// The interior point's vectors, in the device's memory: those of this rank's variables, and of their rows.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "backend/interior.hpp"
#include "engines/dual/dual_problem.hpp"
#include "ranks/row_split.hpp"

namespace gramian::detail {

class Iterate {
 public:
  // There is room for this many answers: the best of each way of snapping, and the one that is being tried.
  static constexpr int answers = 3;

  // `own` is this rank's run of the problem's variables, which belong to so many rows.
  Iterate(backend::Backend& device, Group group, const DualProblem& problem, Run own, Index rows);

  [[nodiscard]] const backend::interior::Vectors& vectors() const { return vectors_; }
  [[nodiscard]] double* beta(int answer) const { return answers_ + (2 * Index{answer} * own_.size); }
  [[nodiscard]] double* gradient(int answer) const { return beta(answer) + own_.size; }
  // Some of the vectors that have an entry for each row, as a matrix.
  [[nodiscard]] backend::Matrix columns(const double* first, Index count) const;

  // The totals over the rows of all the ranks.
  [[nodiscard]] backend::interior::Totals sweep(const backend::interior::Sweep& sweep) const;

  // These take and give a vector of all the variables, of which this rank's run is at `place`.
  void put(std::span<const double> all, double* place) const;
  [[nodiscard]] std::vector<double> get(const double* place) const;

  // For a checkpoint: s, t, z and y of each variable in turn.
  [[nodiscard]] std::vector<double> pack() const;
  void unpack(std::span<const double> all) const;

 private:
  [[nodiscard]] std::array<double*, 4> slacks() const { return {vectors_.s, vectors_.t, vectors_.z, vectors_.y}; }

  backend::InteriorOperations& operations_;
  backend::IterativeOperations& copies_;
  Group group_;
  Run own_;
  Index total_;
  std::unique_ptr<backend::Storage> storage_;
  backend::interior::Vectors vectors_{};
  double* answers_ = nullptr;
};

}  // namespace gramian::detail
