// Python's arrays as the library's views, and the library's results as NumPy arrays. Neither way copies.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <gramian/gramian.hpp>
#include <memory>
#include <vector>

namespace gramian::python {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro>;

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// The library's object, and the arrays that it borrows.
template <class T>
struct Borrowing {
  T value;
  std::vector<Array> arrays = {};
};

template <class T>
nb::object to_numpy(std::vector<T> values, std::initializer_list<std::size_t> shape) {
  auto kept = std::make_unique<std::vector<T>>(std::move(values));
  T* data = kept->data();
  const nb::capsule owner(kept.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  static_cast<void>(kept.release());
  return nb::ndarray<nb::numpy, T>(data, shape, owner).cast();
}

template <class T>
nb::object to_numpy(std::vector<T> values) {
  const std::size_t size = values.size();
  return to_numpy(std::move(values), {size});
}

// `values` holds one row after another.
inline nb::object to_rows(std::vector<double> values, std::size_t rows) {
  const std::size_t columns = rows > 0 ? values.size() / rows : 0;
  return to_numpy(std::move(values), {rows, columns});
}

}  // namespace gramian::python
