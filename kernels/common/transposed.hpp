// Sparse rows, turned into sparse columns.
#pragma once

#include <numeric>

#include "common/matrix.hpp"

namespace gramian {

// Calls put(place, row, value) for each entry, with its place when they are listed column after column, and returns
// where each column starts. Needs: sparse rows, and fewer than 2³¹ of them.
template <class Put>
std::vector<Index> list_by_columns(const backend::Matrix& x, const Put& put) {
  std::vector<Index> starts(x.columns() + 1);
  for (Index i = 0; i < x.rows(); ++i) {
    for (const std::int32_t column : x.nonzeros(i).columns) ++starts[column + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector next = starts;
  for (std::int32_t i = 0; i < x.rows(); ++i) {
    const backend::Nonzeros row = x.nonzeros(i);
    for (Index e = 0; e < row.size(); ++e) put(next[row.columns[e]]++, i, row.values[e]);
  }
  return starts;
}

inline SparseMatrix transposed(const backend::Matrix& x) {
  const Index entries = x.sparse->starts[x.first_row + x.rows()] - x.sparse->starts[x.first_row];
  SparseMatrix result{x.rows(), {}, std::vector<std::int32_t>(entries), std::vector<double>(entries)};
  result.starts = list_by_columns(x, [&](Index place, std::int32_t row, double value) {
    result.indices[place] = row;
    result.values[place] = value;
  });
  return result;
}

}  // namespace gramian
