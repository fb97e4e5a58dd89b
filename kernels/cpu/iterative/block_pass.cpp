#include "cpu/iterative/block_pass.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "cpu/operations.hpp"

namespace gramian::backend::cpu {

RowSums BlockPass::run(const RowPass& pass, std::span<TermBlock* const> blocks, Index rows, Index block_rows,
                       const Watch& watch) {
  const Index count = ceil_div(rows, block_rows);
  const int parts = static_cast<int>(std::min(std::ssize(blocks), count));
  return run(pass, parts, [&](Index part, const RowPass& own) {
    std::vector<double> values(block_rows * pass.task.outputs);
    TermBlock& block = *blocks[part];
    RowSums total;
    for (Index b = count * part / parts; b < count * (part + 1) / parts; ++b) {
      watch.check();
      const Index first = b * block_rows;
      const Index height = std::min(block_rows, rows - first);
      if (!own.v.empty() || !own.products.empty()) block.load(first, height);
      total.merge(visit_block(block, own, height, [first](Index i) { return first + i; }, values.data()));
    }
    return total;
  });
}

RowSums BlockPass::run(const RowPass& pass, int parts, const std::function<RowSums(Index, const RowPass&)>& sweep) {
  const Index size = std::ssize(pass.products);
  products_.resize(parts - 1);
  std::vector<RowSums> sums(parts);
  parallel_for(parts, parts, [&](Index part) {
    RowPass own = pass;
    if (part > 0) own.products = std::span(products_[part - 1].reserve(size), size);
    std::ranges::fill(own.products, 0);
    sums[part] = sweep(part, own);
  });
  parallel_runs(parts, size, rows_per_task(1), [&](Index first, Index length) {
    for (const Buffer<double>& more : products_) {
      for (Index e = first; e < first + length; ++e) pass.products[e] += more[e];
    }
  });
  for (int part = 1; part < parts; ++part) sums[0].merge(sums[part]);
  return sums[0];
}

namespace {

class HostIteration final : public IterativeOperations {
 public:
  explicit HostIteration(Resources resources) : resources_(resources) {}

  std::unique_ptr<StreamedTerms> streamed(const BasisPlan& plan, const Matrix& x, const Watch& watch) override {
    return make_streamed_terms(plan, x, resources_, watch);
  }
  std::unique_ptr<TermMatrix> sparse(const Matrix& rows) override { return make_sparse_terms(rows, resources_); }
  std::unique_ptr<KernelProduct> kernel(const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                                        Precision precision, const Watch& watch) override {
    return make_kernel_product(make_points(plan, x, rows, precision, resources_, watch), std::ssize(rows));
  }
  RowSums sweep(const SystemSweep& sweep) override { return sweep_system(sweep); }
  void send(std::span<const double> from, double* to) override { std::ranges::copy(from, to); }
  void fetch(const double* from, std::span<double> to) override { std::copy_n(from, to.size(), to.begin()); }
  void clear(double* values, Index count) override { std::fill_n(values, count, 0.0); }
  [[nodiscard]] bool suits_serial_steps() const override { return true; }

 private:
  Resources resources_;
};

}  // namespace

std::unique_ptr<IterativeOperations> make_iterative_operations(Resources resources) {
  return std::make_unique<HostIteration>(resources);
}

}  // namespace gramian::backend::cpu
