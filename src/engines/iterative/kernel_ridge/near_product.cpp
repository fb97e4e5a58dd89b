#include "engines/iterative/kernel_ridge/near_product.hpp"

#include <algorithm>
#include <cmath>

#include "engines/dual/rounding.hpp"

namespace gramian::detail {
namespace {

// With fewer rows, a whole product takes some milliseconds.
constexpr Index least_rows_to_skip = 2048;
// A value costs more in a near product than in a whole one, so the boxes must leave no more than this share of them.
constexpr double most_share_kept = 0.6;

Numbers dense_on_host(const DistributedRows& all, std::span<const Index> rows) {
  const Numbers x = all.gather(rows);
  return x.sparse == nullptr ? x : Numbers(host_copy(all.runtime, x), x.rows(), x.columns());
}

}  // namespace

// Rounding errors add up as the root of their number.
backend::Precision rough_precision(Index rows, double tolerance) {
  const double error = Rounding::roundoff(backend::Precision::float32) * std::sqrt(rows);
  return error <= tolerance ? backend::Precision::float32 : backend::Precision::float64;
}

std::unique_ptr<NearProduct> NearProduct::where_it_pays(const Training& training, const FeatureSpace& space,
                                                        const backend::KernelPlan& distances,
                                                        std::span<const Index> rows, double tolerance) {
  const Index count = std::ssize(rows);
  const Index columns = space.rows.x.columns();
  const Index bytes = count * (LocalKernel::bytes_for_a_point(columns) + (columns * bytes_of<double>));
  if (count < least_rows_to_skip || training.split.any(bytes > space.rows.free_memory() / 4)) return nullptr;
  auto product = std::make_unique<NearProduct>(training, space, distances, rows, tolerance);
  const double kept = product->kernel_.share_in_boxes(KdTree::reach(1, product->negligible_));
  return training.split.any(!(kept <= most_share_kept)) ? nullptr : std::move(product);
}

// What is skipped may all have one sign, so it adds up over the rows.
NearProduct::NearProduct(const Training& training, const FeatureSpace& space, backend::KernelPlan distances,
                         std::span<const Index> rows, double tolerance)
    : training_(training),
      x_(dense_on_host(space.rows, rows)),
      kernel_(std::move(distances), x_, first_numbers(x_.rows()),
              {space.rows.device, space.rows.free_memory() / 4, training.runtime.resources().threads,
               training.split.work_share()},
              training.quiet()),
      sources_{first_numbers(x_.rows()), {}},
      targets_(kernel_.boxes(sources_.points)),
      negligible_(tolerance / static_cast<double>(x_.rows())),
      precision_(rough_precision(x_.rows(), tolerance)) {}

// The weights are scaled to at most 1, which keeps them within the range of float32.
std::vector<double> NearProduct::times(std::span<const double> v) {
  const std::vector<Index>& order = kernel_.tree().order();
  std::vector<double> product(v.size());
  const double largest = std::abs(std::ranges::max(v, {}, [](double each) { return std::abs(each); }));
  if (largest == 0) return product;
  sources_.weights = gather(v, order);
  for (double& weight : sources_.weights) weight /= largest;
  std::vector<double> sums(v.size());
  kernel_.find_sums(targets_, sources_, negligible_, precision_, sums, training_.quiet());
  for (Index p = 0; p < std::ssize(sums); ++p) product[order[p]] = largest * sums[p];
  return product;
}

}  // namespace gramian::detail
