// Reading and listing a view's rows.
#pragma once

#include <gramian/views.hpp>
#include <numeric>
#include <vector>

namespace gramian {

// Calls use(column, value) along one row. Adjacent elements get a loop of their own, which the compiler vectorises.
template <class Use>
void for_each_in_row(const MatrixView& x, Index row, const Use& use) {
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

inline void copy_row(const MatrixView& x, Index row, double* out) {
  for_each_in_row(x, row, [out](Index c, double value) { out[c] = value; });
}

// ‖row − centre‖²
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

// 0, 1, ..., count - 1
inline std::vector<Index> first_numbers(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace gramian
