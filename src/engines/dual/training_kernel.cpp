#include "engines/dual/training_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/text.hpp"

namespace gramian::detail {
namespace {

// The square of a kernel value must stay within float64.
constexpr double largest_kernel_value = 1e150;
// A judgement of the cache that keeps a thread busy on small problems. LIBSVM's own default is 100 MiB.
constexpr Index cache_for_a_thread = Index{128} << 20;

// A kernel without coordinates has no points, and |K(x, x)| stands in for their squared norms.
std::vector<double> squared_norms(const Training& training, const FeatureSpace& space) {
  const DistributedRows& rows = space.rows;
  const std::vector weights = training.all_weights();
  std::vector<double> norms(weights.size());
  if (!space.plan.entry) {
    norms = rows.split.join(point_norms(rows.runtime.holder(rows.x.on_device), space.plan, rows.x, training.quiet()));
  }
  for (Index row = 0; row < std::ssize(norms); ++row) {
    norms[row] = weights[row] == 0 ? 0 : space.plan.entry ? std::abs((*space.plan.entry)(row, row)) : norms[row];
  }
  return norms;
}

// On the CPU, pairs of classes lose little time by taking turns, and very sparse points lose little by a smaller cache.
// So unless the caller names a size, they take only what keeps the threads busy, or what holds a third of the largest
// problem's kernel rows.
Index memory_worth_taking(const FeatureSpace& space, Index largest) {
  const DistributedRows& rows = space.rows;
  const Resources& given = rows.runtime.resources();
  const bool loses_little = 2 * largest <= rows.split.total() || space.plan.keeps_sparse(rows.x);
  if (rows.device.name() != "cpu" || given.memory > 0 || !loses_little) return rows.free_memory();
  const Index for_one = largest * (backend::bytes_for_a_variable + (largest / 3 * bytes_of<float>));
  return std::min(rows.free_memory(), std::max(cache_for_a_thread * given.threads, for_one));
}

}  // namespace

TrainingKernel::TrainingKernel(const Training& training, const FeatureSpace& space, Index largest)
    : rows(space.rows),
      plan(space.plan),
      rounding(rows.agree_on_typical(Rounding(plan, rows.x))),
      norms(squared_norms(training, space)),
      memory(memory_worth_taking(space, largest)) {
  const double norm = std::ranges::max(norms);
  if (!(rounding.largest_value(norm, norm) < largest_kernel_value))
    fail("the kernel's values are too large, and would overflow; scale the features, or lower gamma or the degree");
  if (plan.entry || !rounding.suits_float32(norm)) first_precision_ = backend::Precision::float64;
}

backend::DualPoints& TrainingKernel::all_points(backend::Precision precision, const backend::Watch& watch) {
  if (std::exchange(precision_, precision) != precision || !points_) {
    points_.reset();
    points_ = rows.points(plan, first_numbers(rows.split.total()), precision, watch, memory);
  }
  return *points_;
}

}  // namespace gramian::detail
