// A batch of dual problems on the device. A round allocates nothing, and waits once: for the reports.
#include "cuda/dual_batch.hpp"

#include <algorithm>
#include <vector>

namespace gramian::backend::cuda {
namespace {

// One field of every problem, end to end, on the device.
template <class Value>
auto upload_field(const Stream& stream, std::span<const Variables> problems, std::span<Value> Variables::* field) {
  std::vector<std::remove_const_t<Value>> all;
  for (const Variables& problem : problems) all.insert(all.end(), (problem.*field).begin(), (problem.*field).end());
  return stream.upload(all);
}

template <class T>
class CudaBatch final : public DualBatch {
 public:
  CudaBatch(KernelMatrix<T>& matrix, std::span<const Variables> problems, Index working_set, Watch watch)
      : matrix_(matrix),
        stream_(matrix.device().stream()),
        watch_(std::move(watch)),
        problems_(problems.begin(), problems.end()),
        points_(upload_field(stream_, problems, &Variables::points)),
        lower_(upload_field(stream_, problems, &Variables::lower)),
        upper_(upload_field(stream_, problems, &Variables::upper)),
        beta_(upload_field(stream_, problems, &Variables::beta)),
        gradient_(upload_field(stream_, problems, &Variables::gradient)) {
    for (const Variables& problem : problems) {
      slices_.push_back({total_, problem.size(), problem.goal, problem.split});
      total_ += problem.size();
      largest_ = std::max(largest_, problem.size());
    }
    const Index count = std::ssize(problems);
    device_slices_ = stream_.upload(slices_);
    view_ = {.problems = device_slices_.data(),
             .set_sizes = set_sizes_.reserve(count),
             .points = points_.data(),
             .lower = lower_.data(),
             .upper = upper_.data(),
             .beta = beta_.data(),
             .gradient = gradient_.data(),
             .member = member_.reserve(total_),
             .capacity = static_cast<int>(working_set),
             .sets = sets_.reserve(count * working_set),
             .step_points = step_points_.reserve(count * working_set),
             .steps = steps_.reserve(count * working_set),
             .live = live_.reserve(count),
             .reports = reports_.reserve(count)};
    stream_.zero(view_.set_sizes, count);
    stream_.zero(view_.member, total_);
    squares_.reserve(count * working_set * working_set);
    host_live_.reserve(count);
    host_reports_.reserve(count);
    matrix.reserve(count, largest_, working_set);
  }

  void select(std::span<const Index> live) override {
    const DeviceScope scope(matrix_.device().ordinal());
    live_count_ = std::ssize(live);
    std::ranges::copy(live, host_live_.data());
    stream_.send(host_live_.data(), live_count_, live_.data());
    select_working_sets(view_, live_count_, largest_, stream_);
  }

  std::span<const RoundReport> solve_blocks() override {
    const DeviceScope scope(matrix_.device().ordinal());
    const auto build = matrix_.points().is_regular() ? build_squares<T> : build_irregular_squares<T>;
    build(matrix_.function(), matrix_.points(), view_, live_count_, squares_.data(), stream_);
    solve_squares(view_, live_count_, squares_.data(), stream_);
    stream_.fetch(reports_.data(), live_count_, host_reports_.data());
    stream_.wait();
    return {host_reports_.data(), static_cast<std::size_t>(live_count_)};
  }

  void update_gradient() override {
    const DeviceScope scope(matrix_.device().ordinal());
    jobs_.clear();
    for (Index k = 0; k < live_count_; ++k) {
      const Index problem = host_live_.data()[k];
      const ProblemSlice& slice = slices_[problem];
      const Index steps = problem * view_.capacity;
      jobs_.push_back({view_.points + slice.first, slice.size, view_.step_points + steps, view_.steps + steps,
                       host_reports_.data()[k].moved, view_.gradient + slice.first});
    }
    matrix_.add_sums(jobs_, watch_);
  }

  void store() override {
    const DeviceScope scope(matrix_.device().ordinal());
    const std::vector<double> beta = stream_.download(beta_.data(), total_);
    const std::vector<double> gradient = stream_.download(gradient_.data(), total_);
    for (Index p = 0; p < std::ssize(problems_); ++p) {
      std::copy_n(&beta[slices_[p].first], slices_[p].size, problems_[p].beta.begin());
      std::copy_n(&gradient[slices_[p].first], slices_[p].size, problems_[p].gradient.begin());
    }
  }

  std::vector<Index> working_set(Index problem) override {
    const DeviceScope scope(matrix_.device().ordinal());
    const int size = stream_.download(view_.set_sizes + problem, 1)[0];
    return stream_.download(view_.sets + (problem * view_.capacity), size);
  }

  // Estimated: 30 ns a variable on the host and 2 ms of allocation, against 10^13 multiplications a second.
  [[nodiscard]] double restart_cost() const override {
    const double seconds = 30e-9 + (2e-3 / static_cast<double>(total_));
    return seconds * 1e13 / static_cast<double>(matrix_.dot_cost() + 16);
  }

 private:
  KernelMatrix<T>& matrix_;
  const Stream& stream_;
  Watch watch_;
  std::vector<Variables> problems_;
  std::vector<ProblemSlice> slices_;
  std::vector<SumJob> jobs_;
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
  DeviceArray<Index> live_;
  DeviceArray<RoundReport> reports_;
  DeviceArray<T> squares_;
  PinnedArray<Index> host_live_;
  PinnedArray<RoundReport> host_reports_;
  BatchView view_{};
};

}  // namespace

template <class T>
std::unique_ptr<DualBatch> start_batch(KernelMatrix<T>& matrix, std::span<const Variables> problems, Index working_set,
                                       const Watch& watch) {
  return std::make_unique<CudaBatch<T>>(matrix, problems, working_set, watch);
}

template std::unique_ptr<DualBatch> start_batch(KernelMatrix<float>&, std::span<const Variables>, Index, const Watch&);
template std::unique_ptr<DualBatch> start_batch(KernelMatrix<double>&, std::span<const Variables>, Index, const Watch&);

}  // namespace gramian::backend::cuda
