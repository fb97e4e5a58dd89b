// Reading and listing a view's rows.
#pragma once

#include <gramian/views.hpp>
#include <numeric>
#include <ranges>
#include <vector>

#include "common/matrix.hpp"

namespace gramian {

// Calls use(column, value) along one row. Adjacent elements get a loop of their own, which the compiler vectorises.
template <class Use>
void for_each_in_row(const backend::Matrix& x, Index row, const Use& use) {
  if (x.sparse != nullptr) {
    const backend::Nonzeros entries = x.nonzeros(row);
    for (Index c = 0, k = 0; c < x.columns(); ++c) {
      use(c, k < entries.size() && entries.columns[k] == c ? entries.values[k++] : 0.0);
    }
    return;
  }
  x.visit([&](const auto* data) {
    const auto* first = data + (row * x.row_stride());
    const Index columns = x.columns();
    const Index stride = x.column_stride();
    if (stride == 1) {
      for (Index c = 0; c < columns; ++c) use(c, static_cast<double>(first[c]));
    } else {
      for (Index c = 0; c < columns; ++c) use(c, static_cast<double>(first[c * stride]));
    }
  });
}

inline void copy_row(const backend::Matrix& x, Index row, double* out) {
  for_each_in_row(x, row, [out](Index c, double value) { out[c] = value; });
}

// Needs: doubles, with each row's side by side.
inline std::span<const double> row_span(const MatrixView& x, Index row) {
  const auto* data = static_cast<const double*>(x.visit([](const void* first) { return first; }));
  return {x.rows() > 0 ? data + (row * x.row_stride()) : data,
          x.rows() > 0 ? static_cast<std::size_t>(x.columns()) : 0};
}

inline double element(const backend::Matrix& x, Index row, Index column) {
  if (x.sparse == nullptr) return x(row, column);
  const backend::Nonzeros entries = x.nonzeros(row);
  const Index k = std::ranges::lower_bound(entries.columns, column) - entries.columns.begin();
  return k < entries.size() && entries.columns[k] == column ? entries.values[k] : 0;
}

// Needs: sparse rows.
inline SparseMatrix sparse_rows(const backend::Matrix& x, std::span<const Index> rows) {
  SparseMatrix chosen{x.columns()};
  for (const Index row : rows) {
    const backend::Nonzeros entries = x.nonzeros(row);
    chosen.indices.insert(chosen.indices.end(), entries.columns.begin(), entries.columns.end());
    chosen.values.insert(chosen.values.end(), entries.values.begin(), entries.values.end());
    chosen.starts.push_back(std::ssize(chosen.values));
  }
  return chosen;
}

// ‖row − centre‖², for dense rows.
inline double squared_distance(const MatrixView& x, Index row, const double* centre) {
  return x.visit([&](const auto* data) {
    const auto* first = data + (row * x.row_stride());
    const Index columns = x.columns();
    const Index stride = x.column_stride();
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index c = 0; c < columns; ++c) sum += (first[c * stride] - centre[c]) * (first[c * stride] - centre[c]);
    return sum;
  });
}

inline MatrixView transpose(const MatrixView& x) {
  return x.visit([&](const auto* data) {
    return MatrixView::strided(data, x.columns(), x.rows(), x.column_stride(), x.row_stride());
  });
}

// A vector as a matrix of one row.
inline MatrixView as_row(const VectorView& vector) { return transpose(vector.as_column()); }

inline MatrixView some_columns(const MatrixView& x, Index first, Index count) {
  return transpose(transpose(x).slice(first, count));
}

inline bool holds_floats(const MatrixView& x) {
  return x.visit([]<class T>(const T* /*data*/) { return std::is_same_v<T, float>; });
}

// values[positions[0]], values[positions[1]], ...
template <class List>
auto gather(const List& values, std::span<const Index> positions) {
  std::vector<std::ranges::range_value_t<List>> picked(positions.size());
  for (Index k = 0; k < std::ssize(positions); ++k) picked[k] = values[positions[k]];
  return picked;
}

// 0, 1, ..., count - 1
inline std::vector<Index> first_numbers(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace gramian
