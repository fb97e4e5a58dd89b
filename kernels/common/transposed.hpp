// Sparse rows, turned into sparse columns.
#pragma once

#include <numeric>

#include "common/huge_pages.hpp"
#include "common/matrix.hpp"

namespace gramian {

// Needs: sparse rows, and fewer than 2³¹ of them.
inline SparseMatrix transposed(const backend::Matrix& x) {
  SparseMatrix result{x.rows(), std::vector<Index>(x.columns() + 1)};
  for (Index i = 0; i < x.rows(); ++i) {
    for (const std::int32_t column : x.nonzeros(i).columns) ++result.starts[column + 1];
  }
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  result.indices = large_vector<std::int32_t>(result.starts.back());
  result.values = large_vector<double>(result.starts.back());
  std::vector next = result.starts;
  for (Index i = 0; i < x.rows(); ++i) {
    const backend::Nonzeros row = x.nonzeros(i);
    for (Index e = 0; e < row.size(); ++e) {
      const Index place = next[row.columns[e]]++;
      result.indices[place] = static_cast<std::int32_t>(i);
      result.values[place] = row.values[e];
    }
  }
  return result;
}

}  // namespace gramian
