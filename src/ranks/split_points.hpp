#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ranks/distributed_rows.hpp"

namespace gramian::detail {

// Points whose rows lie on several ranks. Every rank makes each call with the same lists. It computes the kernel values
// of its own targets, and gets a copy of the rows of the sources.
class SplitPoints final : public backend::DualPoints {
 public:
  // As DistributedRows::points.
  SplitPoints(const DistributedRows& source, const backend::KernelPlan& plan, std::span<const Index> rows,
              backend::Precision precision, const backend::Watch& watch, Index memory);

  void add_sums(std::span<const backend::KernelSum> jobs, const backend::Watch& watch) override;
  [[nodiscard]] Index working_set_size(Index variables) const override;
  // Unlike the other results, this is the rank's own.
  [[nodiscard]] Index batch_bytes(Index problems, Index variables, Index largest) const override;
  std::unique_ptr<backend::DualBatch> start(std::span<const backend::Variables> problems, Index working_set,
                                            const backend::Watch& watch) override;

  [[nodiscard]] const Group& group() const { return source_.split.group; }
  [[nodiscard]] backend::Points& own() const { return *own_; }
  [[nodiscard]] Index row(Index point) const { return rows_[point]; }
  // The distinct rows of these points, in ascending order.
  [[nodiscard]] std::vector<Index> rows_of(std::span<const Index> points) const;
  // The run of these points that this rank holds. Needs: points whose rows ascend.
  [[nodiscard]] Run own_run(std::span<const Index> points) const;
  // The points that this rank holds, by their numbers in own().
  [[nodiscard]] std::vector<Index> own_points(std::span<const Index> points) const;
  // Copies these ascending rows to every rank, as the sources of own().
  void share_sources(std::span<const Index> rows);

 private:
  static constexpr Index foreign = -1;

  const DistributedRows& source_;
  std::vector<Index> rows_;
  std::vector<Index> own_point_;
  std::unique_ptr<backend::Points> own_;
};

}  // namespace gramian::detail
