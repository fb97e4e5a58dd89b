#include "basis/sample.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "support/hash.hpp"

namespace gramian::detail {
namespace {

// One from each of `count` equal stretches of the rows of positive weight. It returns this rank's.
std::vector<Index> choose_rows(const Training& training, Index count) {
  std::mt19937_64 generator(training.runtime.seed());
  std::vector<Index> rows(count);
  for (Index k = 0; k < count; ++k) {
    const Index first = k * training.rows / count;
    rows[k] = first + static_cast<Index>(generator() % (((k + 1) * training.rows / count) - first));
  }
  if (training.rows == training.split.total()) return training.split.own_rows(rows);
  const std::vector weights = training.host_weights();
  Index present = training.split.before(std::ranges::count_if(weights, [](double weight) { return weight > 0; }));
  std::vector<Index> own;
  auto next = std::ranges::lower_bound(rows, present);
  for (Index row = 0; row < std::ssize(weights) && next != rows.end(); ++row) {
    if (weights[row] == 0 || present++ != *next) continue;
    own.push_back(row);
    ++next;
  }
  return own;
}

}  // namespace

Sample take_sample(const Training& training, Index wanted) {
  const backend::Matrix& x = training.x.values;
  const Index columns = x.columns();
  const Index count = std::min(training.rows, std::max(wanted, std::min<Index>(1 << 16, (1 << 23) / columns)));
  require_memory(3 * sizeof(double) * static_cast<double>(count * columns), "the rows from which the basis is learnt");
  const std::vector<Index> rows = choose_rows(training, count);
  const auto gather = [&](const backend::Matrix& from) {
    return training.split.join(rows.empty() ? std::vector<double>{}
                                            : training.runtime.holder(from.on_device).data().gather(from, rows));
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
