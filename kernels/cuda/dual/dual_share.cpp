// One rank's share of a batch, on the device. A round waits three times: for the ends, the offers and the blocks' β.
#include <algorithm>
#include <vector>

#include "cuda/dual/batch_arrays.hpp"
#include "cuda/dual/dual_batch.hpp"

namespace gramian::backend::cuda {
namespace {

// Blocks as a batch of their own, in which every variable is in its problem's working set.
class BlockArrays {
 public:
  BlockArrays(const Stream& stream, Index count, Index capacity)
      : stream_(stream),
        capacity_(capacity),
        slices_(count),
        sizes_(count),
        points_(count * capacity),
        numbers_(4 * count * capacity),
        reports_(count),
        live_(stream.upload(first_numbers(count))),
        step_points_(count * capacity),
        steps_(count * capacity) {
    std::vector<Index> sets(count * capacity);
    for (Index k = 0; k < std::ssize(sets); ++k) sets[k] = k % capacity;
    sets_ = stream.upload(sets);
  }

  BatchView send(std::span<Block* const> blocks, const BatchArrays& problems) {
    const Index count = std::ssize(blocks);
    const Index total = count * capacity_;
    for (Index k = 0; k < count; ++k) {
      const Block& block = *blocks[k];
      const Variables& own = problems.problem(block.problem).own;
      sizes_[k] = static_cast<int>(block.guests.size());
      slices_[k] = {k * capacity_, sizes_[k], own.goal, own.split, sizes_[k]};
      std::ranges::copy(block.guests, &points_[k * capacity_]);
      for (Index at = k * capacity_; const Variable& v : block.variables) {
        std::tie(numbers_[at], numbers_[total + at], numbers_[(2 * total) + at], numbers_[(3 * total) + at]) =
            std::tie(v.beta, v.gradient, v.lower, v.upper);
        ++at;
      }
    }
    slices_.send(stream_, count);
    sizes_.send(stream_, count);
    points_.send(stream_, total);
    numbers_.send(stream_, 4 * total);
    double* numbers = numbers_.device.data();
    return {.problems = slices_.device.data(),
            .set_sizes = sizes_.device.data(),
            .points = points_.device.data(),
            .lower = numbers + (2 * total),
            .upper = numbers + (3 * total),
            .beta = numbers,
            .gradient = numbers + total,
            .member = nullptr,
            .capacity = static_cast<int>(capacity_),
            .sets = sets_.data(),
            .step_points = step_points_.data(),
            .steps = steps_.data(),
            .live = live_.data(),
            .reports = reports_.device.data()};
  }

  // Gives the blocks their new β.
  [[nodiscard]] std::vector<RoundReport> fetch(std::span<Block* const> blocks) const {
    const Index count = std::ssize(blocks);
    numbers_.fetch(stream_, count * capacity_);
    reports_.fetch(stream_, count);
    stream_.wait();
    std::vector<RoundReport> reports;
    for (Index k = 0; k < count; ++k) {
      for (Index at = k * capacity_; Variable & v : blocks[k]->variables) v.beta = numbers_[at++];
      reports.push_back(RoundReport{}.then(reports_[k]));
    }
    return reports;
  }

 private:
  const Stream& stream_;
  Index capacity_;
  Mirror<ProblemSlice> slices_;
  Mirror<int> sizes_;
  Mirror<Index> points_;
  // Every β, then every gradient, lower bound and upper bound.
  Mirror<double> numbers_;
  Mirror<RoundReport> reports_;
  DeviceArray<Index> live_;
  DeviceArray<Index> sets_;
  DeviceArray<Index> step_points_;
  DeviceArray<double> steps_;
};

template <class T>
class CudaShare final : public DualShare {
 public:
  CudaShare(KernelMatrix<T>& matrix, std::span<const ProblemShare> problems, Index working_set, Watch watch)
      : matrix_(matrix),
        stream_(matrix.device().stream()),
        watch_(std::move(watch)),
        count_(std::ssize(problems)),
        capacity_(working_set),
        arrays_(stream_, {problems.begin(), problems.end()}, working_set) {
    matrix.reserve(count_, arrays_.largest(), working_set);
  }

  std::vector<Sides> measure(std::span<const Index> live) override {
    const DeviceScope scope(matrix_.device().ordinal());
    arrays_.send_live(live);
    measure_ends(arrays_.view(), ends_.device.data(), std::ssize(live), arrays_.largest(), stream_);
    ends_.fetch(stream_, std::ssize(live));
    stream_.wait();
    return {ends_.host.data(), ends_.host.data() + live.size()};
  }

  std::vector<Offer> offer(std::span<const Sides> ends) override {
    const DeviceScope scope(matrix_.device().ordinal());
    const Index live = arrays_.live_count();
    std::ranges::copy(ends, ends_.host.data());
    ends_.send(stream_, live);
    select_working_sets(arrays_.view(), ends_.device.data(), live, arrays_.largest(), stream_);
    list_working_sets(arrays_.view(), listed_.device.data(), sizes_.device.data(), live, stream_);
    listed_.fetch(stream_, live * capacity_);
    sizes_.fetch(stream_, live);
    std::vector<Offer> offers;
    for (Index k = 0; const RoundReport& report : arrays_.fetch_reports()) {
      const PlacedValue* first = &listed_[k * capacity_];
      Offer& offer = offers.emplace_back(Offer{report.idle, {first, first + sizes_[k]}});
      for (PlacedValue& each : offer.gradients) each.position += arrays_.problem(arrays_.live()[k]).first;
      ++k;
    }
    return offers;
  }

  std::vector<RoundReport> solve(std::span<Block* const> blocks) override {
    if (blocks.empty()) return {};
    const DeviceScope scope(matrix_.device().ordinal());
    T* squares = squares_.reserve(std::ssize(blocks) * capacity_ * capacity_);
    const BatchView view = blocks_.send(blocks, arrays_);
    matrix_.write_squares(view, std::ssize(blocks), squares);
    solve_squares(view, std::ssize(blocks), squares, stream_);
    return blocks_.fetch(blocks);
  }

  void apply(std::span<const Block> blocks) override {
    const DeviceScope scope(matrix_.device().ordinal());
    std::vector<SumJob> jobs;
    for (Index k = 0; k < std::ssize(blocks); ++k) {
      const Block& block = blocks[k];
      const ProblemShare& share = arrays_.problem(block.problem);
      Index moved = 0;
      sizes_[k] = 0;
      for (Index a = 0; a < std::ssize(block.positions); ++a) {
        const Index position = block.positions[a];
        if (share.holds(position))
          listed_[(k * capacity_) + sizes_[k]++] = {position - share.first, block.variables[a].beta};
        if (block.steps[a] == 0) continue;
        sources_[(k * capacity_) + moved] = block.guests[a];
        steps_[(k * capacity_) + moved++] = block.steps[a];
      }
      SumJob& job = jobs.emplace_back(arrays_.update_job(block.problem, moved));
      job.sources = sources_.device.data() + (k * capacity_);
      job.weights = steps_.device.data() + (k * capacity_);
    }
    const Index live = std::ssize(blocks);
    sizes_.send(stream_, live);
    listed_.send(stream_, live * capacity_);
    sources_.send(stream_, live * capacity_);
    steps_.send(stream_, live * capacity_);
    replace_working_sets(arrays_.view(), listed_.device.data(), sizes_.device.data(), live, stream_);
    matrix_.add_sums(jobs, watch_);
  }

  void store() override {
    const DeviceScope scope(matrix_.device().ordinal());
    arrays_.store();
  }

  [[nodiscard]] double restart_cost() const override { return arrays_.restart_cost(matrix_.dot_cost()); }

 private:
  KernelMatrix<T>& matrix_;
  const Stream& stream_;
  Watch watch_;
  Index count_;
  Index capacity_;
  BatchArrays arrays_;
  BlockArrays blocks_{stream_, count_, capacity_};
  DeviceArray<T> squares_;
  Mirror<Sides> ends_{count_};
  // By live problem.
  Mirror<int> sizes_{count_};
  Mirror<PlacedValue> listed_{count_ * capacity_};
  Mirror<Index> sources_{count_ * capacity_};
  Mirror<double> steps_{count_ * capacity_};
};

}  // namespace

template <class T>
std::unique_ptr<DualShare> start_share(KernelMatrix<T>& matrix, std::span<const ProblemShare> problems,
                                       Index working_set, const Watch& watch) {
  return std::make_unique<CudaShare<T>>(matrix, problems, working_set, watch);
}

template std::unique_ptr<DualShare> start_share(KernelMatrix<float>&, std::span<const ProblemShare>, Index,
                                                const Watch&);
template std::unique_ptr<DualShare> start_share(KernelMatrix<double>&, std::span<const ProblemShare>, Index,
                                                const Watch&);

}  // namespace gramian::backend::cuda
