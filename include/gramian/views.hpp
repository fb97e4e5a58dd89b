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

/// The types of number that a view can refer to.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// A std::vector, std::array, std::span or the like, of float or double.
template <class R>
concept RealRange =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && Real<std::ranges::range_value_t<R>>;

namespace detail {

template <class M>
concept EigenLike = requires(const M& m) {
  requires Real<std::remove_cvref_t<decltype(*m.data())>>;
  Index(m.rows() + m.cols() + m.rowStride() + m.colStride());
};

template <class M>
concept MdspanLike = requires(const M& m) {
  requires Real<std::remove_cvref_t<decltype(*m.data_handle())>> && M::rank() == 2 && M::is_always_strided();
  Index(m.extent(0) + m.stride(0));
};

}  // namespace detail

/// A matrix of float or double that tells its address and its strides. It has either Eigen's members, which are data(),
/// rows(), cols(), rowStride() and colStride(), or those of a std::mdspan of two dimensions.
template <class M>
concept StridedMatrix = detail::EigenLike<M> || detail::MdspanLike<M>;

/// A matrix of float or double in host memory, with a row for each sample.
class MatrixView {
 public:
  /// A view with no rows and no columns.
  MatrixView() = default;

  /// A view of another library's matrix, such as an Eigen::MatrixXd or a block of one.
  template <StridedMatrix M>
  MatrixView(const M& matrix) {
    if constexpr (detail::EigenLike<M>) {
      *this = strided(matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(), matrix.colStride());
    } else {
      *this = strided(matrix.data_handle(), matrix.extent(0), matrix.extent(1), matrix.stride(0), matrix.stride(1));
    }
  }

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

  /// The number of rows.
  [[nodiscard]] Index rows() const noexcept { return rows_; }
  /// The number of columns.
  [[nodiscard]] Index columns() const noexcept { return columns_; }
  /// The distance from one row to the next, in elements.
  [[nodiscard]] Index row_stride() const noexcept { return row_stride_; }
  /// The distance from one column to the next, in elements.
  [[nodiscard]] Index column_stride() const noexcept { return column_stride_; }

  /// Calls `use` with the address of element (0, 0), as a const float* or a const double*.
  template <class Use>
  decltype(auto) visit(const Use& use) const {  // NOLINT(modernize-use-nodiscard): `use` may return nothing
    return is_float_ ? use(static_cast<const float*>(data_)) : use(static_cast<const double*>(data_));
  }

  /// One element. The position is not checked.
  double operator()(Index row, Index column) const noexcept {
    return visit([&](const auto* data) -> double { return data[(row * row_stride_) + (column * column_stride_)]; });
  }

  /// A view of `count` rows, starting at `first`.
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
  /// A view with no elements.
  VectorView() = default;

  /// Element i is data[i * stride].
  template <Real T>
  VectorView(const T* data, Index size, Index stride = 1) : column_(MatrixView::strided(data, size, 1, stride, 1)) {}

  /// A view of a whole container.
  template <RealRange R>
  VectorView(const R& values) : VectorView(std::ranges::data(values), std::ranges::ssize(values)) {}

  /// A view of one row or one column of another library's matrix. Any other shape throws an OptionError.
  template <StridedMatrix M>
    requires(!RealRange<M>)
  VectorView(const M& vector) : column_(vector) {
    if (column_.columns() == 1) return;
    if (column_.rows() != 1) throw OptionError("a vector must be one row or one column");
    *this =
        column_.visit([&](const auto* data) { return VectorView(data, column_.columns(), column_.column_stride()); });
  }

  /// The number of elements.
  [[nodiscard]] Index size() const noexcept { return column_.rows(); }

  /// One element. The position is not checked.
  double operator[](Index i) const noexcept { return column_(i, 0); }

  /// The same numbers, as a matrix of one column.
  [[nodiscard]] const MatrixView& as_column() const noexcept { return column_; }

 private:
  MatrixView column_;
};

/// Compressed sparse rows, in host memory. Row i has the entries from starts[i] up to starts[i + 1].
struct SparseMatrix {
  /// The number of columns.
  Index columns = 0;
  /// Where each row's entries begin, and last, the number of entries.
  std::vector<Index> starts{0};
  /// The column of each entry, from 0.
  std::vector<std::int32_t> indices = {};
  /// The value of each entry.
  std::vector<double> values = {};

  /// The number of rows.
  [[nodiscard]] Index rows() const noexcept { return std::ssize(starts) - 1; }
};

/// A matrix in the memory of the context's GPU. It is read where it lies.
class DeviceView {
 public:
  /// `layout` is built on a device pointer: DeviceView(MatrixView::by_rows(pointer, rows, columns)).
  explicit DeviceView(MatrixView layout) : layout_(layout) {}

  /// The address, the shape and the strides. The host cannot read the elements.
  [[nodiscard]] const MatrixView& layout() const noexcept { return layout_; }

 private:
  MatrixView layout_;
};

/// Room for a result, in the memory of the context's GPU.
class DeviceSpan {
 public:
  /// `data` is a device pointer to `size` numbers.
  explicit DeviceSpan(double* data, Index size) : data_(data), size_(size) {}

  /// The device pointer.
  [[nodiscard]] double* data() const noexcept { return data_; }
  /// How many numbers there is room for.
  [[nodiscard]] Index size() const noexcept { return size_; }

 private:
  double* data_;
  Index size_;
};

}  // namespace gramian
