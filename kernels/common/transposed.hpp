// Sparse rows, turned into sparse columns.
#pragma once

#include <algorithm>
#include <utility>

#include "common/matrix.hpp"
#include "common/parallel.hpp"

namespace gramian {

// Calls put(place, row, value) for each entry, with its place when they are listed column after column, and returns
// where each column starts. Needs: sparse rows, and fewer than 2³¹ of them.
template <class Put>
std::vector<Index> list_by_columns(const backend::Matrix& x, int threads, const Put& put) {
  // Each part of the rows has a counter for every column, so it must have several entries for each.
  const Index parts =
      std::clamp<Index>(x.rows() * x.row_length() / (4 * std::max<Index>(x.columns(), 4096)), 1, threads);
  std::vector next(parts, std::vector<Index>(x.columns()));
  const auto visit_entries = [&](const auto& visit) {
    parallel_for(threads, parts, [&](Index part) {
      for (Index i = x.rows() * part / parts; i < x.rows() * (part + 1) / parts; ++i) {
        const backend::Nonzeros row = x.nonzeros(i);
        for (Index e = 0; e < row.size(); ++e)
          visit(next[part][row.columns[e]]++, static_cast<std::int32_t>(i), row.values[e]);
      }
    });
  };
  visit_entries([](Index /*place*/, std::int32_t /*row*/, double /*value*/) {});
  std::vector<Index> starts(x.columns() + 1);
  for (Index column = 0, place = 0; column < x.columns(); ++column) {
    for (std::vector<Index>& counts : next) place += std::exchange(counts[column], place);
    starts[column + 1] = place;
  }
  visit_entries(put);
  return starts;
}

inline SparseMatrix transposed(const backend::Matrix& x) {
  const Index entries = x.sparse->starts[x.first_row + x.rows()] - x.sparse->starts[x.first_row];
  SparseMatrix result{x.rows(), {}, std::vector<std::int32_t>(entries), std::vector<double>(entries)};
  result.starts = list_by_columns(x, 1, [&](Index place, std::int32_t row, double value) {
    result.indices[place] = row;
    result.values[place] = value;
  });
  return result;
}

}  // namespace gramian
