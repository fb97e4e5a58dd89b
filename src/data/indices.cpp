#include "data/indices.hpp"

#include <malloc.h>

#include <numeric>
#include <utility>

#include "common/parallel.hpp"
#include "runtime/runtime.hpp"

namespace gramian::detail {

IndexMap IndexMap::covering(std::span<const IndexedRows> pieces, Index least_highest, const Group& group) {
  Index lowest = 1;
  Index highest = least_highest;
  for (const IndexedRows& piece : pieces) {
    for (Index i = 0; i < piece.rows(); ++i) {
      if (piece.row(i).empty()) continue;
      lowest = std::min(lowest, piece.row(i).front().index);
      highest = std::max(highest, piece.row(i).back().index);
    }
  }
  std::tie(lowest, highest) = std::pair{group.least(lowest), group.greatest(highest)};
  IndexMap map;
  std::vector<Index>& indices = map.indices_;
  if (highest <= Index{1} << 22) {
    indices.resize(highest + 1 - lowest);
    std::iota(indices.begin(), indices.end(), lowest);
    return map;
  }
  for (const IndexedRows& piece : pieces)
    std::ranges::transform(piece.entries, std::back_inserter(indices), &SparseEntry::index);
  const auto keep_distinct = [&] {
    std::ranges::sort(indices);
    indices.erase(std::ranges::unique(indices).begin(), indices.end());
  };
  keep_distinct();
  indices = group.join(std::move(indices));
  keep_distinct();
  map.left_out_ = highest + 1 - lowest - map.columns();
  return map;
}

IndexMap IndexMap::of(const Schema& schema) {
  IndexMap map;
  for (const std::string_view name : schema.features) {
    const Index before = map.indices_.empty() ? -1 : map.indices_.back();
    const auto own = schema.layout.indexed && name.starts_with('x') ? parse<Index>(name.substr(1)) : std::nullopt;
    map.indices_.push_back(own && *own > before && *own < INT64_MAX / 2 ? *own : std::max<Index>(before + 1, 1));
  }
  map.dropped_ = schema.layout.dropped;
  return map;
}

std::vector<std::string> IndexMap::names() const {
  std::vector<std::string> all(indices_.size());
  std::ranges::transform(indices_, all.begin(), [](Index index) { return default_name(index - 1); });
  return all;
}

void IndexMap::keep(std::span<const Index> columns) {
  const std::vector<Index> all = std::exchange(indices_, {});
  for (const Index c : columns) indices_.push_back(all[c]);
  std::ranges::set_difference(all, indices_, std::back_inserter(dropped_));
}

FeatureStore IndexMap::store(std::span<IndexedRows> pieces, int threads, std::string_view what,
                             const Group& group) const {
  std::vector<Index> firsts{0};
  Index entries = 0;
  for (const IndexedRows& piece : pieces) {
    firsts.push_back(firsts.back() + piece.rows());
    entries += std::ssize(piece.entries);
  }
  const Index rows = firsts.back();
  FeatureStore x{.values = {}, .names = names(), .unseen = std::vector<Unseen>(rows), .zero_columns = left_out_};
  x.layout = {.width = columns(), .features = first_numbers(columns()), .indexed = true, .dropped = dropped_};
  const Index cells = group.sum(rows) * columns();
  if (backend::Matrix::is_thin(group.sum(entries), cells) && cells > Index{1} << 21) {
    SparseMatrix sparse{columns()};
    sparse.indices.reserve(entries);
    sparse.values.reserve(entries);
    for (Index row = 0; IndexedRows & piece : pieces) {
      for (Index i = 0; i < piece.rows(); ++i) {
        x.unseen[row++] = read(piece.row(i), [&](Index c, double value) {
          sparse.indices.push_back(static_cast<std::int32_t>(c));
          sparse.values.push_back(value);
        });
        sparse.starts.push_back(std::ssize(sparse.values));
      }
      piece = {};
    }
    x.values = Numbers(std::move(sparse));
  } else {
    require_memory(sizeof(double) * static_cast<double>(rows * columns()), what);
    double* values = nullptr;
    x.values = Numbers::zeros(rows, columns(), values);
    parallel_for(threads, std::ssize(pieces), [&](Index p) {
      for (Index row = firsts[p]; row < firsts[p + 1]; ++row) {
        x.unseen[row] =
            read(pieces[p].row(row - firsts[p]), [&](Index c, double value) { values[(row * columns()) + c] = value; });
      }
      pieces[p] = {};
      if (p % 32 == 31) malloc_trim(0);  // or both forms would be in memory at once
    });
  }
  if (std::ranges::all_of(x.unseen, [](const Unseen& each) { return each.sizes == 0; })) x.unseen = {};
  return x;
}

}  // namespace gramian::detail
