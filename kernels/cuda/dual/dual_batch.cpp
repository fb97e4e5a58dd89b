// The round of the dual engine on a GPU. A plain round allocates nothing, and waits once, for the reports.
#include "cuda/dual/dual_batch.hpp"

#include <algorithm>
#include <vector>

namespace gramian::backend::cuda {
namespace {

// What a new batch costs, and the speed of the rounds to set it against. These are estimates, not measurements.
constexpr double restart_seconds_for_a_variable = 30e-9;
constexpr double allocation_seconds = 2e-3;
constexpr double multiplications_a_second = 1e13;

// Copies one field of every problem to the device, end to end.
template <class Value>
auto upload_field(const Stream& stream, std::span<const Variables> problems, std::span<Value> Variables::* field) {
  std::vector<std::remove_const_t<Value>> all;
  for (const Variables& problem : problems) all.insert(all.end(), (problem.*field).begin(), (problem.*field).end());
  if constexpr (std::is_floating_point_v<Value>) {
    return stream.upload_or_zero(all);
  } else {
    return stream.upload(all);
  }
}

template <class T>
class CudaBatch final : public DeviceBatch {
 public:
  CudaBatch(KernelMatrix<T>& matrix, std::span<const Variables> problems, Index working_set, Watch watch)
      : matrix_(matrix),
        watch_(std::move(watch)),
        problems_(problems.begin(), problems.end()),
        capacity_(round_up(working_set, 4)) {
    for (const Variables& problem : problems) {
      slices_.push_back({total_, problem.size(), problem.goal, problem.split,
                         static_cast<int>(problem.quota(working_set)), problem.first});
      total_ += problem.size();
      largest_ = std::max(largest_, problem.size());
    }
    device_slices_ = stream_.upload(slices_);
    view_ = {.problems = device_slices_.data(),
             .set_sizes = set_sizes_.data(),
             .points = points_.data(),
             .lower = lower_.data(),
             .upper = upper_.data(),
             .beta = beta_.data(),
             .gradient = gradient_.data(),
             .member = member_.reserve(total_),
             .capacity = static_cast<int>(capacity_),
             .sets = sets_.data(),
             .step_points = step_points_.data(),
             .steps = steps_.data(),
             .live = live_.device.data(),
             .reports = reports_.device.data()};
    stream_.zero(view_.set_sizes, count_);
    stream_.zero(view_.member, total_);
    if (const int parts = Spread::parts_for(largest_); parts > 0) prepare_spread(parts);
    matrix.reserve(count_, largest_, capacity_);
  }

  std::vector<Sides> measure(std::span<const Index> live) override {
    const DeviceScope scope(matrix_.device().stream());
    send_live(live);
    measure_ends(view_, spread(), extremes_.data(), live_count_, largest_, stream_);
    return stream_.download(extremes_.data(), live_count_);
  }

  void select_against(std::span<const Index> live, std::span<const Sides> extremes) override {
    const DeviceScope scope(matrix_.device().stream());
    send_live(live);
    if (!extremes.empty()) {
      stream_.send(extremes.data(), live_count_, extremes_.data());
      stream_.wait();
    }
    select_working_sets(view_, spread(), extremes_.data(), !extremes.empty(), live_count_, largest_, stream_);
  }

  std::span<const RoundReport> solve_blocks() override {
    const DeviceScope scope(matrix_.device().stream());
    matrix_.write_squares(view_, live_count_, squares_.data());
    solve_squares(view_, live_count_, squares_.data(), stream_);
    reports_.fetch(stream_, live_count_);
    stream_.wait();
    for (Index k = 0; k < live_count_; ++k) step_counts_[k] = reports_[k].moved;
    return reports_.first(live_count_);
  }

  void update_gradient() override {
    const DeviceScope scope(matrix_.device().stream());
    jobs_.clear();
    for (Index k = 0; k < live_count_; ++k) {
      const ProblemSlice& slice = slices_[live_[k]];
      const Index first_step = live_[k] * capacity_;
      jobs_.push_back({view_.points + slice.first, slice.size, view_.step_points + first_step, view_.steps + first_step,
                       step_counts_[k], view_.gradient + slice.first});
    }
    matrix_.add_sums(jobs_, watch_);
  }

  void store() override {
    const DeviceScope scope(matrix_.device().stream());
    const std::vector<double> beta = stream_.download(beta_.data(), total_);
    const std::vector<double> gradient = stream_.download(gradient_.data(), total_);
    for (Index p = 0; p < count_; ++p) {
      std::copy_n(beta.begin() + slices_[p].first, slices_[p].size, problems_[p].beta.begin());
      std::copy_n(gradient.begin() + slices_[p].first, slices_[p].size, problems_[p].gradient.begin());
    }
  }

  std::vector<WorkingSet> working_sets() override {
    const DeviceScope scope(matrix_.device().stream());
    const std::vector<int> sizes = stream_.download(view_.set_sizes, count_);
    const std::vector<SetMember> members = stream_.download(view_.sets, count_ * capacity_);
    std::vector<WorkingSet> sets;
    for (const Index p : live_.first(live_count_)) {
      const auto first = members.begin() + (p * capacity_);
      sets.emplace_back(first, first + sizes[p]);
    }
    return sets;
  }

  // The problems that are not live lose their sets, which they no longer need.
  void assign(std::span<const WorkingSet> sets) override {
    const DeviceScope scope(matrix_.device().stream());
    std::vector<int> sizes(count_);
    std::vector<SetMember> members(count_ * capacity_);
    std::vector<Index> step_points(members.size());
    std::vector<double> steps(members.size());
    for (Index k = 0; k < live_count_; ++k) {
      const Index first = live_[k] * capacity_;
      sizes[live_[k]] = static_cast<int>(sets[k].size());
      std::ranges::copy(sets[k], members.begin() + first);
      Index& moved = step_counts_[k] = 0;
      for (const SetMember& member : sets[k]) {
        if (member.step == 0) continue;
        step_points[first + moved] = member.point;
        steps[first + moved++] = member.step;
      }
    }
    stream_.send(sizes.data(), count_, view_.set_sizes);
    stream_.send(members.data(), std::ssize(members), view_.sets);
    stream_.send(step_points.data(), std::ssize(members), view_.step_points);
    stream_.send(steps.data(), std::ssize(members), view_.steps);
    scatter_betas(view_, live_count_, stream_);
    stream_.wait();
  }

  [[nodiscard]] double restart_cost() const override {
    double variables = 0;
    for (const Variables& problem : problems_) variables += static_cast<double>(problem.problem_size());
    const double seconds = restart_seconds_for_a_variable + (allocation_seconds / variables);
    return seconds * multiplications_a_second / static_cast<double>(matrix_.dot_cost() + kernel_function_cost);
  }

 private:
  void prepare_spread(int parts) {
    const Index problems = std::min(count_, Spread::most_problems);
    spread_ = {.parts = parts,
               .ends = part_ends_.reserve(problems * parts),
               .shrinkable = part_shrinkable_.reserve(problems * parts),
               .least_keys = least_keys_.reserve(2 * problems * parts * Spread::threads),
               .bars = bars_.reserve(2 * problems),
               .candidate_counts = candidate_counts_.reserve(problems),
               .candidates = candidates_.reserve(total_)};
  }

  [[nodiscard]] Spread spread() const { return live_count_ <= Spread::most_problems ? spread_ : Spread{}; }

  // Needs: a wait since the last call, because the copy reads pinned memory later.
  void send_live(std::span<const Index> live) {
    live_count_ = std::ssize(live);
    std::ranges::copy(live, live_.host.data());
    live_.send(stream_, live_count_);
  }

  KernelMatrix<T>& matrix_;
  const Stream& stream_ = matrix_.device().stream();
  Watch watch_;
  std::vector<Variables> problems_;
  Index capacity_;
  Index count_ = std::ssize(problems_);
  std::vector<ProblemSlice> slices_;
  Index total_ = 0;
  Index largest_ = 0;

  // BatchView describes these arrays.
  DeviceArray<ProblemSlice> device_slices_;
  DeviceArray<int> set_sizes_{count_};
  DeviceArray<Index> points_ = upload_field(stream_, problems_, &Variables::points);
  DeviceArray<double> lower_ = upload_field(stream_, problems_, &Variables::lower);
  DeviceArray<double> upper_ = upload_field(stream_, problems_, &Variables::upper);
  DeviceArray<double> beta_ = upload_field(stream_, problems_, &Variables::beta);
  DeviceArray<double> gradient_ = upload_field(stream_, problems_, &Variables::gradient);
  DeviceArray<std::uint8_t> member_;
  DeviceArray<SetMember> sets_{count_ * capacity_};
  DeviceArray<Index> step_points_{count_ * capacity_};
  DeviceArray<double> steps_{count_ * capacity_};
  Mirror<Index> live_{count_};
  Mirror<RoundReport> reports_{count_};
  BatchView view_{};

  // Spread describes these.
  DeviceArray<Sides> part_ends_;
  DeviceArray<Index> part_shrinkable_;
  DeviceArray<std::uint64_t> least_keys_;
  DeviceArray<std::uint64_t> bars_;
  DeviceArray<unsigned long long> candidate_counts_;
  DeviceArray<Index> candidates_;
  Spread spread_;

  // These have an entry for each live problem.
  Index live_count_ = 0;
  DeviceArray<Sides> extremes_{count_};
  DeviceArray<T> squares_{count_ * capacity_ * capacity_};
  std::vector<Index> step_counts_ = std::vector<Index>(count_);
  std::vector<SumJob> jobs_;
};

}  // namespace

template <class T>
std::unique_ptr<DeviceBatch> start_batch(KernelMatrix<T>& matrix, std::span<const Variables> problems,
                                         Index working_set, const Watch& watch) {
  return std::make_unique<CudaBatch<T>>(matrix, problems, working_set, watch);
}

template std::unique_ptr<DeviceBatch> start_batch(KernelMatrix<float>&, std::span<const Variables>, Index,
                                                  const Watch&);
template std::unique_ptr<DeviceBatch> start_batch(KernelMatrix<double>&, std::span<const Variables>, Index,
                                                  const Watch&);

}  // namespace gramian::backend::cuda
