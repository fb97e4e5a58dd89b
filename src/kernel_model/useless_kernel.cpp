#include "kernel_model/useless_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "basis/specification.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// A column swamps the others if its variance is this many times the sum of theirs.
constexpr double swamping_ratio = 100;
// Wider data, such as pixels or word counts, have columns in the same units, and are spared the pass over them.
constexpr Index most_mixed_columns = 200;

}  // namespace

std::string describe_identity_kernel(const FeatureSpace& space) {
  return fmt::format(
      "at gamma {:g} the kernel is nearly 0 between any two rows, so the model only memorises them, and gives new rows "
      "the same prediction; lower `gamma`, or use `scale`",
      space.kernel.gamma);
}

// The linear kernel is left alone, since its weights can make up for a column's units.
std::string describe_swamping_column(const Training& training, const FeatureSpace& space, const Basis& basis,
                                     Scale scale) {
  const Index columns = training.x.values.columns();
  if (!space.has_gamma() || scale != Scale::none || !is_plain(basis) || columns > most_mixed_columns) return {};
  std::vector variance = training.feature_statistics(Variance::find).variance;
  // A category becomes indicators, whose variances sum to less than 1 whatever its codes are.
  for (const auto& [column, levels] : training.schema.categories) variance[column] = std::min(variance[column], 1.0);
  const Index widest = std::ranges::max_element(variance) - variance.begin();
  const double own = std::exchange(variance[widest], 0);
  const double rest = std::accumulate(variance.begin(), variance.end(), 0.0);
  if (rest == 0 || own < swamping_ratio * rest) return {};
  return fmt::format(
      "column {} varies {:.3g} times as much as all the others together, so the kernel sees little else; use `scale`",
      quote(training.schema.features[widest]), std::sqrt(own / rest));
}

}  // namespace gramian::detail
