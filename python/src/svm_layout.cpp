#include "svm_layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gramian::python {
namespace {

// Calls use(output, first class, second class).
template <class Use>
void for_each_pair(Index classes, const Use& use) {
  Index output = 0;
  for (Index a = 0; a < classes; ++a) {
    for (Index b = a + 1; b < classes; ++b) use(output++, a, b);
  }
}

}  // namespace

SvmLayout svm_layout(const Model& model) {
  const bool separates = !model.classes().empty() && model.kind() != "one-class";
  const Index classes = separates ? std::ssize(model.classes()) : 2;
  const Index count = std::ssize(model.support_rows());
  // Calls use(vector, its class, the pair's other class, coefficient). The sign tells which class is the vector's.
  const auto for_each_entry = [&](const auto& use) {
    for_each_pair(classes, [&](Index output, Index a, Index b) {
      const auto [vectors, values] = model.dual(output);
      for (Index k = 0; k < std::ssize(vectors); ++k) {
        const bool second = separates && values[k] > 0;
        if (values[k] != 0) use(vectors[k], second ? b : a, second ? a : b, values[k]);
      }
    });
  };

  std::vector<Index> class_of(count);
  for_each_entry([&](Index vector, Index own, Index /*other*/, double /*value*/) { class_of[vector] = own; });
  SvmLayout layout{std::vector<Index>(count), std::vector<Index>(separates ? classes : 1),
                   std::vector<double>((classes - 1) * count)};
  std::iota(layout.order.begin(), layout.order.end(), 0);
  std::ranges::stable_sort(layout.order, {}, [&](Index vector) { return class_of[vector]; });
  std::vector<Index> column(count);
  for (Index k = 0; k < count; ++k) {
    column[layout.order[k]] = k;
    ++layout.counts[class_of[k]];
  }
  for_each_entry([&](Index vector, Index own, Index other, double value) {
    layout.coefficients[((other < own ? other : other - 1) * count) + column[vector]] = value;
  });
  return layout;
}

std::vector<double> one_versus_rest(const Model& model, std::span<const double> decision_values) {
  const Index classes = std::ssize(model.classes());
  std::vector<double> scores;
  std::vector<double> votes(classes);
  std::vector<double> sums(classes);
  for (auto f = decision_values; !f.empty(); f = f.subspan(model.outputs())) {
    std::ranges::fill(votes, 0);
    std::ranges::fill(sums, 0);
    for_each_pair(classes, [&](Index output, Index a, Index b) {
      ++votes[f[output] > 0 ? b : a];
      sums[a] -= f[output];
      sums[b] += f[output];
    });
    for (Index c = 0; c < classes; ++c) scores.push_back(votes[c] + (sums[c] / (3 * (std::abs(sums[c]) + 1))));
  }
  return scores;
}

}  // namespace gramian::python
