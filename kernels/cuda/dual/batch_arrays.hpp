// The variables of a batch of dual problems, and their working sets, on the device.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "cuda/kernels.hpp"
#include "cuda/stream.hpp"

namespace gramian::backend::cuda {

// Needs: the GPU current, for its construction and for every call.
class BatchArrays {
 public:
  BatchArrays(const Stream& stream, std::vector<ProblemShare> problems, Index capacity);

  [[nodiscard]] const BatchView& view() const { return view_; }
  [[nodiscard]] const ProblemShare& problem(Index p) const { return problems_[p]; }
  [[nodiscard]] Index largest() const { return largest_; }

  // Needs: a wait since the last call of this.
  void send_live(std::span<const Index> live);
  [[nodiscard]] std::span<const Index> live() const { return live_.first(live_count_); }
  [[nodiscard]] Index live_count() const { return live_count_; }
  // Those of the live problems. It waits.
  [[nodiscard]] std::span<const RoundReport> fetch_reports() const;
  // What adds the first so many of a problem's steps to its gradient.
  [[nodiscard]] SumJob update_job(Index problem, Index steps) const;

  // As DualBatch's, where a kernel value takes so many multiplications.
  void store() const;
  [[nodiscard]] double restart_cost(Index dot_cost) const;

 private:
  const Stream& stream_;
  std::vector<ProblemShare> problems_;
  std::vector<ProblemSlice> slices_;
  Index total_ = 0;
  Index largest_ = 0;
  Index live_count_ = 0;

  DeviceArray<Index> points_;
  DeviceArray<double> lower_;
  DeviceArray<double> upper_;
  DeviceArray<double> beta_;
  DeviceArray<double> gradient_;
  DeviceArray<ProblemSlice> device_slices_;
  DeviceArray<int> set_sizes_;
  DeviceArray<std::uint8_t> member_;
  DeviceArray<Index> sets_;
  DeviceArray<Index> step_points_;
  DeviceArray<double> steps_;
  Mirror<Index> live_;
  Mirror<RoundReport> reports_;
  BatchView view_{};
};

}  // namespace gramian::backend::cuda
