#include "data/indices.hpp"

#include <malloc.h>

#include <numeric>
#include <utility>

#include "common/parallel.hpp"
#include "runtime/runtime.hpp"

namespace gramian::detail {
namespace {

// Up to this index, every index is a feature, as in LIBSVM. It is a judgement: the largest text collections in common
// use have a few million words, and each feature costs a name and some sums, whether it is used or not.
// The limit is a quarter of that for a file with fewer entries than indices, which cannot be using most of them.
constexpr Index highest_plain_index = Index{1} << 22;
// Up to so many cells, 16 MB of them, even mostly empty rows are stored in full, which every model can read.
constexpr Index most_cells_always_dense = Index{1} << 21;

std::vector<Index> sorted_distinct(std::vector<Index> indices) {
  std::ranges::sort(indices);
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
  return indices;
}

}  // namespace

IndexCensus IndexCensus::of(std::span<const IndexedRows> pieces) {
  IndexCensus census;
  for (const IndexedRows& piece : pieces) {
    census.rows += piece.rows();
    census.entries += std::ssize(piece.entries);
    for (Index i = 0; i < piece.rows(); ++i) {
      if (!piece.row(i).empty()) census.merge({piece.row(i).front().index, piece.row(i).back().index});
    }
  }
  return census;
}

void IndexCensus::merge(const IndexCensus& later) {
  lowest = std::min(lowest, later.lowest);
  highest = std::max(highest, later.highest);
  rows += later.rows;
  entries += later.entries;
}

bool IndexCensus::is_scattered() const {
  return highest > highest_plain_index || (highest > highest_plain_index / 4 && highest > entries);
}

std::vector<Index> indices_in(std::span<const IndexedRows> pieces) {
  std::vector<Index> indices;
  for (const IndexedRows& piece : pieces)
    std::ranges::transform(piece.entries, std::back_inserter(indices), &SparseEntry::index);
  return sorted_distinct(std::move(indices));
}

IndexMap IndexMap::covering(const IndexCensus& census) {
  IndexMap map;
  const Index span = census.highest + 1 - census.lowest;
  map.indices_ = census.is_scattered() ? sorted_distinct(census.in_use) : std::vector<Index>(span);
  if (!census.is_scattered()) std::iota(map.indices_.begin(), map.indices_.end(), census.lowest);
  map.left_out_ = span - map.columns();
  return map;
}

IndexMap IndexMap::covering(std::span<const IndexedRows> pieces, Index least_highest) {
  IndexCensus census = IndexCensus::of(pieces);
  census.highest = std::max(census.highest, least_highest);
  if (census.is_scattered()) census.in_use = indices_in(pieces);
  return covering(census);
}

IndexMap IndexMap::of(const Schema& schema) {
  IndexMap map;
  for (const std::string_view name : schema.features) {
    const Index before = map.indices_.empty() ? -1 : map.indices_.back();
    if (before == INT64_MAX) damaged("features");
    const auto own = schema.layout.indexed && name.starts_with('x') ? parse<Index>(name.substr(1)) : std::nullopt;
    map.indices_.push_back(own && *own > before ? *own : std::max<Index>(before + 1, 1));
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
                             const IndexCensus* whole) const {
  std::vector<Index> firsts{0};
  Index entries = 0;
  for (const IndexedRows& piece : pieces) {
    firsts.push_back(firsts.back() + piece.rows());
    entries += std::ssize(piece.entries);
  }
  const Index rows = firsts.back();
  FeatureStore x{.values = {}, .names = names(), .unseen = std::vector<Unseen>(rows), .zero_columns = left_out_};
  x.layout = {.width = columns(), .features = first_numbers(columns()), .indexed = true, .dropped = dropped_};
  const Index cells = (whole != nullptr ? whole->rows : rows) * columns();
  if (backend::Matrix::is_very_sparse(whole != nullptr ? whole->entries : entries, cells) &&
      cells > most_cells_always_dense) {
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
      // Return the freed pieces to the system now and then, or both forms of the rows would be in memory at once.
      if (p % 32 == 31) malloc_trim(0);
    });
  }
  if (std::ranges::all_of(x.unseen, [](const Unseen& each) { return each.sizes == 0; })) x.unseen = {};
  return x;
}

}  // namespace gramian::detail
