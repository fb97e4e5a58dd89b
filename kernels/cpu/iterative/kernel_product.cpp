// Kernel ridge's operations on the CPU.
#include <algorithm>

#include "cpu/iterative/block_pass.hpp"
#include "cpu/operations.hpp"

namespace gramian::backend::cpu {
namespace {

class HostProduct final : public KernelProduct {
 public:
  HostProduct(std::unique_ptr<Points> points, Index count)
      : points_(std::move(points)), numbers_(first_numbers(count)) {}

  void multiply(const double* v, Index first, std::span<double> product, const Watch& watch) override {
    std::ranges::fill(product, 0);
    const KernelSum job{std::span(numbers_).subspan(first, product.size()), numbers_, {v, numbers_.size()}, product};
    points_->add_sums({&job, 1}, watch);
  }

 private:
  std::unique_ptr<Points> points_;
  std::vector<Index> numbers_;
};

}  // namespace

std::unique_ptr<KernelProduct> make_kernel_product(std::unique_ptr<Points> points, Index count) {
  return std::make_unique<HostProduct>(std::move(points), count);
}

// One thread is enough, since each sweep comes with a product that costs as many times more as there are rows.
RowSums sweep_system(const SystemSweep& sweep) {
  RowSums sums;
  for (Index i = sweep.first; i < sweep.first + sweep.rows; ++i) sweep.apply(i, sums);
  return sums;
}

}  // namespace gramian::backend::cpu
