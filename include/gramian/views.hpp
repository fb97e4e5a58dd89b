// Views of the caller's numbers. A view owns nothing: the memory must outlive the calls that use it.
#pragma once

#include <concepts>
#include <cstdint>
#include <gramian/error.hpp>
#include <ranges>
#include <type_traits>
#include <vector>

namespace gramian {

/// Every size, offset and row number.
using Index = std::int64_t;

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// A std::vector, std::array, std::span or the like, of float or double.
template <class R>
concept RealRange =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && Real<std::ranges::range_value_t<R>>;

/// A matrix of float or double in host memory, with a row for each sample.
class MatrixView {
 public:
  MatrixView() = default;

  /// Element (i, j) is data[i * row_stride + j * column_stride]. Strides count elements, and may be negative.
  template <Real T>
  static MatrixView strided(const T* data, Index rows, Index columns, Index row_stride, Index column_stride) {
    if (rows < 0 || columns < 0) throw OptionError("a view cannot have a negative size");
    if (data == nullptr && rows > 0 && columns > 0) throw OptionError("a view that has elements cannot be null");
    MatrixView view;
    view.data_ = data;
    view.is_float_ = std::is_same_v<T, float>;
    view.rows_ = rows;
    view.columns_ = columns;
    view.row_stride_ = row_stride;
    view.column_stride_ = column_stride;
    return view;
  }

  /// One row after another, as in C and NumPy.
  template <Real T>
  static MatrixView by_rows(const T* data, Index rows, Index columns) {
    return strided(data, rows, columns, columns, 1);
  }

  /// One column after another, as in Fortran and Eigen.
  template <Real T>
  static MatrixView by_columns(const T* data, Index rows, Index columns) {
    return strided(data, rows, columns, 1, rows);
  }

  [[nodiscard]] Index rows() const noexcept { return rows_; }
  [[nodiscard]] Index columns() const noexcept { return columns_; }
  [[nodiscard]] Index row_stride() const noexcept { return row_stride_; }
  [[nodiscard]] Index column_stride() const noexcept { return column_stride_; }

  /// Calls `use` with the address of element (0, 0), as a const float* or a const double*.
  template <class Use>
  decltype(auto) visit(const Use& use) const {  // NOLINT(modernize-use-nodiscard): `use` may return nothing
    return is_float_ ? use(static_cast<const float*>(data_)) : use(static_cast<const double*>(data_));
  }

  /// Unchecked.
  double operator()(Index row, Index column) const noexcept {
    return visit([&](const auto* data) -> double { return data[(row * row_stride_) + (column * column_stride_)]; });
  }

  /// `count` rows, starting at `first`.
  [[nodiscard]] MatrixView slice(Index first, Index count) const {
    if (first < 0 || count > rows_ - first) throw OptionError("a slice must lie within its view");
    return visit([&](const auto* data) {
      return strided(count > 0 ? data + (first * row_stride_) : data, count, columns_, row_stride_, column_stride_);
    });
  }

 private:
  const void* data_ = nullptr;
  bool is_float_ = false;
  Index rows_ = 0;
  Index columns_ = 0;
  Index row_stride_ = 0;
  Index column_stride_ = 0;
};

/// A vector of float or double in host memory.
class VectorView {
 public:
  VectorView() = default;

  /// Element i is data[i * stride].
  template <Real T>
  VectorView(const T* data, Index size, Index stride = 1) : column_(MatrixView::strided(data, size, 1, stride, 1)) {}

  template <RealRange R>
  VectorView(const R& values) : VectorView(std::ranges::data(values), std::ranges::ssize(values)) {}

  [[nodiscard]] Index size() const noexcept { return column_.rows(); }

  /// Unchecked.
  double operator[](Index i) const noexcept { return column_(i, 0); }

  /// The same numbers, as a matrix of one column.
  [[nodiscard]] const MatrixView& as_column() const noexcept { return column_; }

 private:
  MatrixView column_;
};

/// Compressed sparse rows, in host memory. Row i has the entries from starts[i] up to starts[i + 1].
struct SparseMatrix {
  Index columns = 0;
  std::vector<Index> starts{0};
  /// The column of each entry, from 0.
  std::vector<std::int32_t> indices = {};
  std::vector<double> values = {};

  [[nodiscard]] Index rows() const noexcept { return std::ssize(starts) - 1; }
};

/// A matrix in the memory of the context's GPU. It is read where it lies.
class DeviceView {
 public:
  /// `layout` is built on a device pointer: DeviceView(MatrixView::by_rows(pointer, rows, columns)).
  explicit DeviceView(MatrixView layout) : layout_(layout) {}

  /// The host cannot read its elements.
  [[nodiscard]] const MatrixView& layout() const noexcept { return layout_; }

 private:
  MatrixView layout_;
};

/// Room for a result, in the memory of the context's GPU.
class DeviceSpan {
 public:
  explicit DeviceSpan(double* data, Index size) : data_(data), size_(size) {}

  [[nodiscard]] double* data() const noexcept { return data_; }
  [[nodiscard]] Index size() const noexcept { return size_; }

 private:
  double* data_;
  Index size_;
};

}  // namespace gramian
