// The dual engine's operations on a GPU, and the choices that tune them.
#include <algorithm>
#include <iterator>
#include <numeric>
#include <vector>

#include "cuda/dual/dual_batch.hpp"
#include "cuda/dual/kernel_matrix.hpp"
#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

template <class T>
class CudaPoints final : public Points {
 public:
  CudaPoints(Device& device, const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, const Watch& watch)
      : matrix_(device, plan, x, rows, watch) {}

  // The lists of all the jobs go to the device in one copy, and so do their weights. A target that repeats the one
  // before it, as in a regression, shares its sum.
  void add_sums(std::span<const KernelSum> jobs, const Watch& watch) override {
    const DeviceScope scope(matrix_.device().stream());
    const Stream& stream = matrix_.device().stream();
    std::vector<Index> lists;
    std::vector<double> weights;
    std::vector<Index> distinct;
    for (const KernelSum& job : jobs) {
      const Index before = std::ssize(lists);
      std::ranges::unique_copy(job.targets, std::back_inserter(lists));
      distinct.push_back(std::ssize(lists) - before);
      lists.insert(lists.end(), job.sources.begin(), job.sources.end());
      weights.insert(weights.end(), job.weights.begin(), job.weights.end());
    }
    const auto device_lists = stream.upload(lists);
    const auto device_weights = stream.upload(weights);
    const Index all_targets = std::ssize(lists) - std::ssize(weights);
    const DeviceArray<double> device_sums(all_targets);
    stream.zero(device_sums.data(), all_targets);

    std::vector<SumJob> device_jobs;
    Index targets = 0;
    Index sources = 0;
    for (const KernelSum& job : jobs) {
      const Index* list = device_lists.data() + targets + sources;
      const Index count = distinct[device_jobs.size()];
      device_jobs.push_back({list, count, list + count, device_weights.data() + sources, std::ssize(job.sources),
                             device_sums.data() + targets});
      targets += count;
      sources += std::ssize(job.sources);
    }
    matrix_.add_sums_in_stages(std::move(device_jobs), watch);
    const std::vector sums = stream.download(device_sums.data(), targets);
    for (Index place = -1; const KernelSum& job : jobs) {
      for (Index i = 0; i < std::ssize(job.targets); ++i) {
        if (i == 0 || job.targets[i] != job.targets[i - 1]) ++place;
        job.sums[i] += sums[place];
      }
    }
  }

  Index descend(Neighbourhoods& all, const Watch& watch) override {
    if constexpr (std::is_same_v<T, float>) {
      const DeviceScope scope(matrix_.device().stream());
      const Stream& stream = matrix_.device().stream();
      watch.check();
      const auto starts = stream.upload(all.starts);
      const auto points = stream.upload(all.points);
      const auto variables = stream.upload(all.variables);
      const auto goals = stream.upload(all.goals);
      const DeviceArray<Index> steps(all.count());
      descend_coordinates(matrix_.function(), matrix_.points(),
                          {starts.data(), points.data(), variables.data(), goals.data(), steps.data()}, all.count(),
                          packed_.reserve(std::ssize(all.points) * matrix_.points().dimensions), stream);
      all.variables = stream.download(variables.data(), std::ssize(all.variables));
      const std::vector taken = stream.download(steps.data(), all.count());
      return std::reduce(taken.begin(), taken.end());
    } else {
      throw Error("coordinate descent runs in float32 only");
    }
  }

  void expand(const Matrix& x, const Expansion& expansion, std::span<double> outputs, const Watch& watch) override {
    const DeviceScope scope(matrix_.device().stream());
    matrix_.expand(x, expansion, outputs, watch);
  }

  void write(const Matrix& x, double gain, Output out, const Watch& watch) override {
    const DeviceScope scope(matrix_.device().stream());
    matrix_.write(x, gain, out, watch);
  }

  // Large sets make for few rounds, and each round costs a wait.
  [[nodiscard]] Index working_set_size(Index variables) const override {
    Index size = max_working_set;
    while (size > 64 && 4 * size * size * bytes_of<T> > matrix_.device().memory()) size /= 2;
    return std::min(size, round_up(variables, 32));
  }

  // Every problem gets a square of the size that the largest needs.
  [[nodiscard]] Index batch_bytes(Index problems, Index /*variables*/, Index largest) const override {
    const Index set = working_set_size(largest);
    return problems * set * (bytes_of<SetMember> + bytes_of<Index> + bytes_of<double> + (set * bytes_of<T>));
  }

  std::unique_ptr<DeviceBatch> start_on_device(std::span<const Variables> problems, Index working_set,
                                               const Watch& watch) override {
    const DeviceScope scope(matrix_.device().stream());
    return start_batch(matrix_, problems, working_set, watch);
  }

  void set_sources(const Matrix& rows) override {
    const DeviceScope scope(matrix_.device().stream());
    matrix_.set_sources(rows);
  }

 private:
  KernelMatrix<T> matrix_;
  // The coordinates of the neighbourhoods in a round.
  DeviceArray<float> packed_;
};

}  // namespace

std::unique_ptr<Points> make_points(Device& device, const KernelPlan& plan, const Matrix& x,
                                    std::span<const Index> rows, Precision precision, const Watch& watch) {
  if (precision == Precision::float32) return std::make_unique<CudaPoints<float>>(device, plan, x, rows, watch);
  return std::make_unique<CudaPoints<double>>(device, plan, x, rows, watch);
}

}  // namespace gramian::backend::cuda
