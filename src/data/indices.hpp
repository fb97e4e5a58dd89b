// Features that go by index, as in LIBSVM's text.
#pragma once

#include <span>
#include <vector>

#include "data/schema.hpp"
#include "support/libsvm_text.hpp"

namespace gramian::detail {

// Rows as they were written, each by ascending index.
struct IndexedRows {
  std::vector<Index> starts{0};
  std::vector<SparseEntry> entries = {};

  [[nodiscard]] Index rows() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::span<const SparseEntry> row(Index i) const {
    return std::span(entries).subspan(starts[i], starts[i + 1] - starts[i]);
  }
};

// How some rows use their indices. The censuses of the parts of a data set merge into that of the whole.
struct IndexCensus {
  Index lowest = 1;
  Index highest = 0;
  Index rows = 0;
  Index entries = 0;
  // If the indices are scattered, the caller lists here those that are in use, in any order and perhaps repeated.
  std::vector<Index> in_use = {};

  static IndexCensus of(std::span<const IndexedRows> pieces);
  void merge(const IndexCensus& later);
  // Whether the indices reach so high, as hashes do, that only those in use should be features.
  [[nodiscard]] bool is_scattered() const;

  static auto fields(auto& self) { return std::tie(self.lowest, self.highest, self.rows, self.entries, self.in_use); }
};

// The distinct indices of the rows, in ascending order.
std::vector<Index> indices_in(std::span<const IndexedRows> pieces);

// The index of each feature.
class IndexMap {
 public:
  // Every index from 1, or from 0 if that is used, to the highest. Of scattered indices, it takes only those in use.
  static IndexMap covering(const IndexCensus& census);
  static IndexMap covering(std::span<const IndexedRows> pieces, Index least_highest);
  // A model of a table takes its features in their order.
  static IndexMap of(const Schema& schema);

  [[nodiscard]] Index columns() const { return std::ssize(indices_); }
  [[nodiscard]] Index index(Index column) const { return indices_[column]; }
  [[nodiscard]] std::vector<std::string> names() const;
  // Needs: ascending columns.
  void keep(std::span<const Index> columns);

  // Calls use(column, value) for each entry that is a feature, and returns what the others add up to.
  template <class Use>
  [[nodiscard]] Unseen read(std::span<const SparseEntry> row, const Use& use) const {
    Unseen unseen;
    for (const auto [index, value] : row) {
      if (const Index c = column(index); c != no_column) {
        use(c, value);
      } else if (value != 0 && !std::ranges::binary_search(dropped_, index)) {
        unseen = {unseen.squares + (value * value), unseen.sizes + std::abs(value), index};
      }
    }
    return unseen;
  }

  // The features of these rows, which stay sparse if they are many and mostly zeros. If the rows are a part of a data
  // set, the census of the `whole` decides that. It frees each piece when it is done with it.
  [[nodiscard]] FeatureStore store(std::span<IndexedRows> pieces, int threads, std::string_view what,
                                   const IndexCensus* whole = nullptr) const;

 private:
  [[nodiscard]] Index column(Index index) const {
    if (indices_.empty() || index < indices_.front() || index > indices_.back()) return no_column;
    if (indices_.back() - indices_.front() + 1 == columns()) return index - indices_.front();
    const Index c = std::ranges::lower_bound(indices_, index) - indices_.begin();
    return indices_[c] == index ? c : no_column;
  }

  std::vector<Index> indices_;
  std::vector<Index> dropped_;
  Index left_out_ = 0;
};

}  // namespace gramian::detail
