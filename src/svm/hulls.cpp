#include "svm/hulls.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace gramian::detail {

// Sorting by the distance from a random point brings equal rows together, and almost no others.
std::optional<std::pair<Index, Index>> find_conflicting_rows(const Training& training,
                                                             const std::vector<std::vector<Index>>& members) {
  const backend::Matrix& x = training.x.values;
  backend::DataOperations& data = training.runtime.holder(x.on_device).data();
  std::vector<double> point(x.columns());
  std::ranges::generate(point, [generator = std::minstd_rand()]() mutable { return std::ldexp(generator(), -31); });
  const std::vector distances =
      training.split.join(x.rows() > 0 ? data.squared_distances(x, point, training.quiet()) : std::vector<double>{});
  std::vector<std::tuple<double, Index, Index>> order;
  for (Index c = 0; c < std::ssize(members); ++c) {
    for (const Index row : members[c]) order.emplace_back(distances[row], c, row);
  }
  std::ranges::sort(order);
  const auto numbers_of = [&](Index row) {
    return host_copy(training.runtime, training.split.gather(training.runtime, x, {&row, 1}));
  };
  for (Index k = 1; k < std::ssize(order); ++k) {
    const auto [distance, c, row] = order[k];
    const auto [other_distance, other_c, other] = order[k - 1];
    if (distance != other_distance || c == other_c) continue;
    if (numbers_of(row) == numbers_of(other)) return std::pair{std::min(row, other), std::max(row, other)};
  }
  return std::nullopt;
}

std::vector<std::vector<double>> closest_points(const Training& training, const FeatureSpace& space, bool raw,
                                                const backend::Expansion& dual) {
  const backend::BasisPlan* plan =
      space.basis && !(raw && training.x.categories.empty()) ? &space.basis->plan : nullptr;
  const Numbers vectors = training.split.gather(training.runtime, training.x.values, dual.points);
  const Numbers terms =
      plan != nullptr ? write_terms(training.runtime.holder(false), *plan, vectors, training.quiet()) : vectors;
  double total = 0;
  for (const double weight : dual.weights) total += std::abs(weight) / 2;
  std::vector ends(2, std::vector(terms.columns(), 0.0));
  for (Index k = 0; k < terms.rows(); ++k) {
    const double weight = dual.weights[k];
    for_each_in_row(terms, k,
                    [&](Index c, double value) { ends[weight > 0 ? 1 : 0][c] += std::abs(weight) / total * value; });
  }
  return ends;
}

}  // namespace gramian::detail
