// The dual engine's operations on the CPU, and the choices that tune them.

#include <algorithm>
#include <optional>
#include <vector>

#include "cpu/dual/dual_batch.hpp"
#include "cpu/dual/kernel_matrix.hpp"
#include "cpu/operations.hpp"

namespace gramian::backend::cpu {
namespace {

template <class T>
class CpuPoints final : public Points {
 public:
  CpuPoints(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows, Resources resources,
            const Watch& watch)
      : matrix_(plan, x, rows, resources, watch), memory_(resources.memory - matrix_.bytes()) {}

  void add_sums(std::span<const KernelSum> jobs, const Watch& watch) override {
    if (shared_) {
      for (const KernelSum& job : jobs) shared_->fetch(job.sources, watch);
      return parallel_for(matrix_.threads(), std::ssize(jobs), [&](Index k) {
        watch.check();
        shared_->add_sum(jobs[k]);
      });
    }
    std::vector<typename KernelMatrix<T>::Scratch> scratches(matrix_.threads());
    for_each_job(std::ssize(jobs), scratches, Index{4} * matrix_.threads(),
                 [&](Index k, auto& scratch) { matrix_.add_sum(jobs[k], scratch, watch); });
  }

  void expand(const Matrix& x, const Expansion& expansion, std::span<double> outputs, const Watch& watch) override {
    matrix_.expand(x, expansion, outputs, watch);
  }

  void write(const Matrix& x, double gain, Output out, const Watch& watch) override {
    matrix_.write(x, gain, out.data, watch);
  }

  [[nodiscard]] Index working_set_size(Index variables) const override {
    Index size = variables < 2500 && !shared_ ? 128 : wide() && variables >= 8000 ? 512 : 256;
    while (size > 64 && size * size * bytes_of<T> * matrix_.threads() > memory_ / 4) size /= 2;
    return std::min(size, matrix_.slab());
  }

  // A third of the lines holds the support vectors of most problems.
  [[nodiscard]] Index batch_bytes(Index /*problems*/, Index variables, Index largest) const override {
    if (shared_ || can_share(variables, largest)) return SharedLines<T>::most_bytes(matrix_);
    const Index lines = wide() ? std::min(largest, std::max(2 * max_working_set, largest / 3)) : 0;
    return variables * lines * bytes_of<T>;
  }

  std::unique_ptr<DualBatch> start(std::span<const Variables> problems, Index working_set,
                                   const Watch& watch) override {
    Index total = 0;
    Index largest = 0;
    for (const Variables& problem : problems) {
      total += round_up(problem.size(), 16);
      largest = std::max(largest, problem.size());
    }
    if (!shared_ && can_share(total, largest)) shared_.emplace(matrix_);
    if (shared_) return start_batch(matrix_, problems, working_set, 0, &*shared_, watch);
    return start_batch<T>(matrix_, problems, working_set, cache_slots(total, largest, working_set), nullptr, watch);
  }

  void receive(const Matrix& guests) override { matrix_.receive(guests); }

  std::unique_ptr<DualShare> start_share(std::span<const ProblemShare> problems, Index working_set,
                                         const Watch& watch) override {
    Index total = 0;
    Index largest = 0;
    for (const ProblemShare& problem : problems) {
      total += round_up(problem.own.size() + 1, 16);
      largest = std::max(largest, problem.whole_size);
    }
    return cpu::start_share(matrix_, problems, cache_slots(total, largest, working_set), watch);
  }

 private:
  // The lines that each problem may store, where one of each takes `total` values. It is 0 where that would not pay.
  [[nodiscard]] Index cache_slots(Index total, Index largest, Index working_set) const {
    const Index squares = 2 * working_set * working_set * bytes_of<T> * matrix_.threads();
    const Index slots = (memory_ - squares - (bytes_for_a_variable * total)) / (total * bytes_of<T>);
    return wide() && slots >= std::min(largest, 2 * working_set) ? slots : 0;
  }

  [[nodiscard]] bool wide() const { return matrix_.dot_cost() >= 128; }

  // Folds do; pairs of classes, among many, do not.
  [[nodiscard]] bool can_share(Index variables, Index largest) const {
    const Index size = matrix_.size();
    const bool overlap = variables >= 3 * std::max(size, largest) && 2 * largest > size;
    return overlap && matrix_.dot_cost() >= 16 && SharedLines<T>::most_bytes(matrix_) <= memory_ / 2;
  }

  KernelMatrix<T> matrix_;
  // What the matrix leaves.
  Index memory_;
  std::optional<SharedLines<T>> shared_;
};

}  // namespace

std::unique_ptr<Points> make_points(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                    Precision precision, Resources resources, const Watch& watch) {
  if (precision == Precision::float32) return std::make_unique<CpuPoints<float>>(plan, x, rows, resources, watch);
  return std::make_unique<CpuPoints<double>>(plan, x, rows, resources, watch);
}

}  // namespace gramian::backend::cpu
