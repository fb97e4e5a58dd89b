// Rows that lie on several ranks. They are numbered through the ranks in order, so each holds one run.
#pragma once

#include <span>
#include <vector>

#include "data/stores.hpp"
#include "ranks/collective/group.hpp"
#include "runtime/runtime.hpp"

namespace gramian::detail {

// Some consecutive entries of a list.
struct Run {
  Index first = 0;
  Index size = 0;

  [[nodiscard]] bool holds(Index place) const { return place >= first && place < first + size; }
  template <class List>
  [[nodiscard]] auto of(List& list) const {
    return std::span(list).subspan(first, size);
  }
  template <class T>
  [[nodiscard]] std::vector<T> copy_of(const std::vector<T>& list) const {
    return {list.begin() + first, list.begin() + first + size};
  }
};

class RowSplit {
 public:
  RowSplit(Group ranks, Index own_rows);

  Group group;

  [[nodiscard]] Index total() const { return starts_.back(); }
  [[nodiscard]] Run own() const { return {starts_[group.rank()], starts_[group.rank() + 1] - starts_[group.rank()]}; }
  [[nodiscard]] int owner(Index row) const;
  // The rank with the most rows.
  [[nodiscard]] int fullest() const;

  // These take ascending rows. Where this rank's are among them, and their numbers on this rank.
  [[nodiscard]] Run own_run(std::span<const Index> rows) const;
  [[nodiscard]] std::vector<Index> own_rows(std::span<const Index> rows) const;
  // Those rows on every rank, in host memory, where `x` has each rank's own. They are sparse, if x is.
  [[nodiscard]] Numbers gather(Runtime& runtime, const backend::Matrix& x, std::span<const Index> rows) const;

 private:
  std::vector<Index> starts_{0};
};

}  // namespace gramian::detail
