#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engines/dual/kernel_rows.hpp"

namespace gramian::detail {

// Points whose rows lie on several ranks. Every rank makes each call, with the same lists, and works on its own
// targets; the sources visit it as guests.
class SplitPoints final : public backend::DualPoints {
 public:
  // As KernelRows::points. It borrows `source`.
  SplitPoints(const KernelRows& source, std::span<const Index> rows, backend::Precision precision,
              const backend::Watch& watch, Index memory);

  void add_sums(std::span<const backend::KernelSum> jobs, const backend::Watch& watch) override;
  [[nodiscard]] Index working_set_size(Index variables) const override;
  // This one is the rank's own estimate.
  [[nodiscard]] Index batch_bytes(Index problems, Index variables, Index largest) const override;
  std::unique_ptr<backend::DualBatch> start(std::span<const backend::Variables> problems, Index working_set,
                                            const backend::Watch& watch) override;

  [[nodiscard]] const Group& group() const { return source_.split.group; }
  [[nodiscard]] backend::Points& own() const { return *own_; }
  [[nodiscard]] Index row(Index point) const { return rows_[point]; }
  // Distinct, and ascending.
  [[nodiscard]] std::vector<Index> rows_of(std::span<const Index> points) const;
  // Where this rank's are, among points whose rows ascend.
  [[nodiscard]] Run own_run(std::span<const Index> points) const;
  // Those that are this rank's, by their numbers in own().
  [[nodiscard]] std::vector<Index> own_points(std::span<const Index> points) const;
  // Makes these ascending rows the guests of own().
  void invite(std::span<const Index> rows);

 private:
  static constexpr Index foreign = -1;

  const KernelRows& source_;
  std::vector<Index> rows_;
  std::vector<Index> own_point_;
  std::unique_ptr<backend::Points> own_;
};

}  // namespace gramian::detail
