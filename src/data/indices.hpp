// Features that go by index, as in LIBSVM's text.
#pragma once

#include <span>
#include <vector>

#include "data/schema.hpp"
#include "ranks/collective/group.hpp"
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

// The index of each feature.
class IndexMap {
 public:
  // Every index from 1, or 0 if that is used, to the highest. Past four million, only those in use.
  static IndexMap covering(std::span<const IndexedRows> pieces, Index least_highest = 0, const Group& group = {});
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

  // The features of these rows, sparse if they are large and thin. It frees each piece when it is done with it.
  [[nodiscard]] FeatureStore store(std::span<IndexedRows> pieces, int threads, std::string_view what,
                                   const Group& group = {}) const;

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
