#include "basis/sample.hpp"

#include <algorithm>
#include <bit>
#include <random>

namespace gramian::detail {
namespace {

// The finaliser of SplitMix64, so that a seed gives the same centres under any standard library.
std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// One from each of `count` equal stretches of the rows of positive weight.
std::vector<Index> choose_rows(const Training& training, Index count) {
  std::mt19937_64 generator(training.runtime.seed());
  std::vector<Index> rows(count);
  for (Index k = 0; k < count; ++k) {
    const Index first = k * training.rows / count;
    rows[k] = first + static_cast<Index>(generator() % (((k + 1) * training.rows / count) - first));
  }
  if (training.rows == training.x.values.rows()) return rows;
  const std::vector weights = training.host_weights();
  for (Index row = 0, present = 0, k = 0; k < count; ++row) {
    if (weights[row] > 0 && present++ == rows[k]) rows[k++] = row;
  }
  return rows;
}

}  // namespace

Sample take_sample(const Training& training, Index wanted) {
  const backend::Matrix& x = training.x.values;
  const Index columns = x.columns();
  const Index count = std::min(training.rows, std::max(wanted, std::min<Index>(1 << 16, (1 << 23) / columns)));
  require_memory(3 * sizeof(double) * static_cast<double>(count * columns), "the rows from which the basis is learnt");
  const std::vector<Index> rows = choose_rows(training, count);
  const auto gather = [&](const backend::Matrix& from) {
    return training.runtime.holder(from.on_device).data().gather(from, rows);
  };
  const std::vector values = gather(x);
  const std::vector weights =
      training.weights.column.columns() > 0 ? gather(training.weights.column) : std::vector(count, 1.0);
  const auto row = [&](Index k) { return std::span(values).subspan(k * columns, columns); };

  std::vector<std::pair<std::uint64_t, Index>> order;
  for (Index k = 0; k < count; ++k) {
    std::uint64_t hash = mix(training.runtime.seed() + 1);
    for (const double value : row(k)) hash = mix(hash + std::bit_cast<std::uint64_t>(value + 0.0) + 1);  // −0 + 0 is 0
    order.emplace_back(hash, k);
  }
  std::ranges::sort(order);
  Sample sample{columns};
  for (const auto& [hash, k] : order) {
    if (sample.rows() == 0 || !std::ranges::equal(row(k), std::span(sample.values).last(columns))) {
      sample.values.insert(sample.values.end(), row(k).begin(), row(k).end());
      sample.weights.push_back(0);
    }
    sample.weights.back() += weights[k];
  }
  return sample;
}

}  // namespace gramian::detail
