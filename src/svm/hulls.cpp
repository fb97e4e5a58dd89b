#include "svm/hulls.hpp"

#include <algorithm>
#include <cmath>

#include "training/equal_rows.hpp"

namespace gramian::detail {

std::optional<std::pair<Index, Index>> find_conflicting_rows(const Training& training,
                                                             const std::vector<std::vector<Index>>& members) {
  const std::vector first_equal = first_equal_rows(training);
  // For each set of equal rows, the class and the number of the first one met.
  std::vector<std::pair<Index, Index>> met(first_equal.size(), {-1, -1});
  for (Index c = 0; c < std::ssize(members); ++c) {
    for (const Index row : members[c]) {
      auto& [other_class, other] = met[first_equal[row]];
      if (other < 0) std::tie(other_class, other) = std::pair{c, row};
      if (other_class != c) return std::pair{std::min(row, other), std::max(row, other)};
    }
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
