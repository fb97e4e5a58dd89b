// A batch of dual problems on the device. A round allocates nothing, and waits once: for the reports.
#include "cuda/dual/dual_batch.hpp"

#include <vector>

#include "cuda/dual/batch_arrays.hpp"

namespace gramian::backend::cuda {
namespace {

std::vector<ProblemShare> as_wholes(std::span<const Variables> problems, Index working_set) {
  std::vector<ProblemShare> wholes;
  for (const Variables& problem : problems) wholes.push_back({problem, 0, problem.size(), working_set});
  return wholes;
}

template <class T>
class CudaBatch final : public DualBatch {
 public:
  CudaBatch(KernelMatrix<T>& matrix, std::span<const Variables> problems, Index working_set, Watch watch)
      : matrix_(matrix),
        stream_(matrix.device().stream()),
        watch_(std::move(watch)),
        arrays_(stream_, as_wholes(problems, working_set), working_set),
        squares_(std::ssize(problems) * working_set * working_set) {
    matrix.reserve(std::ssize(problems), arrays_.largest(), working_set);
  }

  void select(std::span<const Index> live) override {
    const DeviceScope scope(matrix_.device().ordinal());
    arrays_.send_live(live);
    select_working_sets(arrays_.view(), nullptr, arrays_.live_count(), arrays_.largest(), stream_);
  }

  std::span<const RoundReport> solve_blocks() override {
    const DeviceScope scope(matrix_.device().ordinal());
    matrix_.write_squares(arrays_.view(), arrays_.live_count(), squares_.data());
    solve_squares(arrays_.view(), arrays_.live_count(), squares_.data(), stream_);
    return reports_ = arrays_.fetch_reports();
  }

  void update_gradient() override {
    const DeviceScope scope(matrix_.device().ordinal());
    jobs_.clear();
    for (Index k = 0; k < arrays_.live_count(); ++k)
      jobs_.push_back(arrays_.update_job(arrays_.live()[k], reports_[k].moved));
    matrix_.add_sums(jobs_, watch_);
  }

  void store() override {
    const DeviceScope scope(matrix_.device().ordinal());
    arrays_.store();
  }

  std::vector<Index> working_set(Index problem) override {
    const DeviceScope scope(matrix_.device().ordinal());
    const BatchView& view = arrays_.view();
    const int size = stream_.download(view.set_sizes + problem, 1)[0];
    return stream_.download(view.sets + (problem * view.capacity), size);
  }

  [[nodiscard]] double restart_cost() const override { return arrays_.restart_cost(matrix_.dot_cost()); }

 private:
  KernelMatrix<T>& matrix_;
  const Stream& stream_;
  Watch watch_;
  BatchArrays arrays_;
  DeviceArray<T> squares_;
  std::span<const RoundReport> reports_;
  std::vector<SumJob> jobs_;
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
