// The forms in which numbers pass between the engines and a back end.
#pragma once

#include <algorithm>
#include <gramian/views.hpp>
#include <limits>
#include <span>
#include <vector>

namespace gramian::backend {

// The entries of one sparse row, by ascending column.
struct Nonzeros {
  std::span<const std::int32_t> columns;
  std::span<const double> values;

  [[nodiscard]] Index size() const { return std::ssize(values); }
};

// Rows to be read where they lie. Only a GPU's back end may read those that are on its device.
// Sparse rows are read through rows.hpp. Their view has only a shape, and is all NaN, so that misreading it shows.
struct Matrix : MatrixView {
  bool on_device = false;
  const SparseMatrix* sparse = nullptr;
  Index first_row = 0;

  Matrix() = default;
  Matrix(const MatrixView& view, bool device = false) : MatrixView(view), on_device(device) {}
  explicit Matrix(const SparseMatrix& rows)
      : MatrixView(strided(&not_a_number, rows.rows(), rows.columns, 0, 0)), sparse(&rows) {}

  [[nodiscard]] Matrix slice(Index first, Index count) const {
    Matrix part = *this;
    static_cast<MatrixView&>(part) = MatrixView::slice(first, count);
    part.first_row += first;
    return part;
  }
  // Needs: sparse rows.
  [[nodiscard]] Nonzeros nonzeros(Index row) const {
    const Index from = sparse->starts[first_row + row];
    const Index count = sparse->starts[first_row + row + 1] - from;
    return {std::span(sparse->indices).subspan(from, count), std::span(sparse->values).subspan(from, count)};
  }
  // The mean number of entries in a row.
  [[nodiscard]] Index row_length() const {
    return sparse == nullptr ? columns() : std::ssize(sparse->values) / std::max<Index>(sparse->rows(), 1);
  }
  // Whether the rows are so sparse that no loop should visit all their columns. The limit of one nonzero in 16 is a
  // judgement: a vector instruction handles up to 16 dense numbers in the time of one indexed number.
  [[nodiscard]] bool is_very_sparse() const { return sparse != nullptr && is_very_sparse(row_length(), columns()); }
  static bool is_very_sparse(Index row_length, Index columns) { return 16 * row_length < columns; }

 private:
  static constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
};

// Where an operation leaves its result.
struct Output {
  double* data;
  bool on_device = false;
};

// A matrix in host memory, by columns, whose size follows the terms and not the rows.
struct Dense {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> values = std::vector<double>(rows * columns);

  static Dense identity(Index order) {
    Dense unit{order, order};
    for (Index j = 0; j < order; ++j) unit(j, j) = 1;
    return unit;
  }
  static Dense copy_of(const MatrixView& view) {
    constexpr Index strip = 32;  // so that a view by rows is read from cache
    Dense copy{view.rows(), view.columns()};
    for (Index first = 0; first < copy.rows; first += strip) {
      for (Index j = 0; j < copy.columns; ++j) {
        for (Index i = first; i < std::min(first + strip, copy.rows); ++i) copy(i, j) = view(i, j);
      }
    }
    return copy;
  }

  double& operator()(Index i, Index j) { return values[(j * rows) + i]; }
  double operator()(Index i, Index j) const { return values[(j * rows) + i]; }
  [[nodiscard]] std::span<double> column(Index j) { return std::span(values).subspan(j * rows, rows); }
  [[nodiscard]] std::span<const double> column(Index j) const { return std::span(values).subspan(j * rows, rows); }

  [[nodiscard]] MatrixView view() const { return MatrixView::by_columns(values.data(), rows, columns); }
  [[nodiscard]] MatrixView transposed() const { return MatrixView::by_rows(values.data(), columns, rows); }
  [[nodiscard]] MatrixView block(Index i, Index j, Index height, Index width) const {
    return MatrixView::strided(values.data() + (height * width > 0 ? (j * rows) + i : 0), height, width, 1, rows);
  }

  // Copies `part` in, with its first element at (i, j).
  void paste(Index i, Index j, const MatrixView& part) {
    for (Index c = 0; c < part.columns(); ++c) {
      for (Index r = 0; r < part.rows(); ++r) (*this)(i + r, j + c) = part(r, c);
    }
  }
  // The transpose of a square's lower triangle.
  [[nodiscard]] Dense upper_from_lower() const {
    Dense upper = copy_of(transposed());
    for (Index j = 0; j < columns; ++j) std::ranges::fill(upper.column(j).subspan(j + 1), 0);
    return upper;
  }
};

}  // namespace gramian::backend
