#include "cpu/iterative/block_pass.hpp"

#include <algorithm>

#include "common/parallel.hpp"
#include "cpu/operations.hpp"

namespace gramian::backend::cpu {

RowSums BlockPass::run(const RowPass& pass, std::span<TermBlock* const> blocks, Index rows, Index block_rows,
                       const Watch& watch) {
  const Index count = ceil_div(rows, block_rows);
  const int parts = static_cast<int>(std::min(std::ssize(blocks), count));
  const Index size = std::ssize(pass.products);
  const Index outputs = pass.task.outputs;
  products_.resize(parts - 1);
  std::vector<RowSums> sums(parts);
  parallel_for(parts, parts, [&](Index part) {
    double* products = part == 0 ? pass.products.data() : products_[part - 1].reserve(size);
    std::fill_n(products, size, 0.0);
    std::vector<double> values(block_rows * outputs);
    const RowTask task = pass.task;
    TermBlock& block = *blocks[part];
    RowSums total;
    for (Index b = count * part / parts; b < count * (part + 1) / parts; ++b) {
      watch.check();
      const Index first = b * block_rows;
      const Index height = std::min(block_rows, rows - first);
      if (!pass.v.empty() || size > 0) block.load(first, height);
      if (!pass.v.empty()) block.multiply(pass.v.data(), outputs, values.data());
      RowSums own;
      for (Index i = 0; i < height; ++i) task.apply(first + i, &values[i * outputs], own);
      total.merge(own);
      if (size > 0) block.add_products(values.data(), outputs, pass.squared, products);
    }
    sums[part] = total;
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

  std::unique_ptr<StreamedTerms> streamed(const BasisPlan& plan, const Matrix& x, const Watch& /*watch*/) override {
    return make_streamed_terms(plan, x, resources_);
  }
  std::unique_ptr<TermMatrix> sparse(const Matrix& rows) override { return make_sparse_terms(rows, resources_); }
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
