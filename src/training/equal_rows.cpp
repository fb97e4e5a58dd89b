#include "training/equal_rows.hpp"

#include <algorithm>
#include <bit>

#include "common/parallel.hpp"
#include "support/hash.hpp"

namespace gramian::detail {
namespace {

// Two sums over a row's numbers. A zero adds nothing to either, so sparse rows need not visit theirs.
struct RowHash {
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  void add(std::uint64_t column_key, double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);  // the addition turns −0 into 0
    const std::uint64_t term = mix((bits ^ (bits >> 32)) * column_key);
    first += term;
    second += term * std::rotl(term, 32);
  }
  auto operator<=>(const RowHash&) const = default;
};

void hash_rows(const backend::Matrix& x, std::span<const std::uint64_t> keys, int threads, std::span<RowHash> hashes) {
  parallel_runs(threads, x.rows(), 16 * rows_per_task(x.row_length()), [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      RowHash hash;
      if (x.sparse != nullptr) {
        const auto [columns, values] = x.nonzeros(row);
        for (Index k = 0; k < std::ssize(values); ++k) hash.add(keys[columns[k]], values[k]);
      } else {
        for_each_in_row(x, row, [&](Index column, double value) { hash.add(keys[column], value); });
      }
      hashes[row] = hash;
    }
  });
}

}  // namespace

std::vector<Index> first_equal_rows(const Training& training) {
  const backend::Matrix& x = training.x.values;
  std::vector<std::uint64_t> keys(x.columns());
  for (Index column = 0; column < x.columns(); ++column) keys[column] = mix(column + 1) | 1;
  // Rows on a GPU come to the host a slab at a time.
  const Index slab = x.on_device ? 64 * rows_per_task(x.columns()) : x.rows();
  std::vector<RowHash> hashes(x.rows());
  for (Index first = 0; first < x.rows(); first += slab) {
    const backend::Matrix some = x.slice(first, std::min(slab, x.rows() - first));
    hash_rows(x.on_device ? Numbers(host_copy(training.runtime, some), some.rows(), some.columns()) : Numbers(some),
              keys, training.runtime.resources().threads, std::span(hashes).subspan(first));
  }

  std::vector<std::pair<RowHash, Index>> order;
  order.reserve(training.split.total());
  for (const RowHash& hash : training.split.join(std::move(hashes))) order.emplace_back(hash, std::ssize(order));
  std::ranges::sort(order);
  std::vector<Index> first_equal(order.size());
  for (Index k = 0, first = 0; k < std::ssize(order); ++k) {
    if (order[k].first != order[first].first) first = k;
    first_equal[order[k].second] = order[first].second;
  }
  return first_equal;
}

}  // namespace gramian::detail
