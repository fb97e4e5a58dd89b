// Features and targets.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <limits>

#include "arrays.hpp"
#include "bindings.hpp"

namespace gramian::python {
namespace {

using Texts = std::vector<std::string>;

MatrixView view_of(const Array& array) {
  if (array.ndim() != 2) throw OptionError("expected a 2D array; got " + std::to_string(array.ndim()) + " dimensions");
  const auto view = [&](const auto* data) {
    return MatrixView::strided(data, array.shape_ptr()[0], array.shape_ptr()[1], array.stride(0), array.stride(1));
  };
  if (array.dtype() == nb::dtype<float>()) return view(static_cast<const float*>(array.data()));
  if (array.dtype() == nb::dtype<double>()) return view(static_cast<const double*>(array.data()));
  throw OptionError("an array on a device must be float32 or float64");
}

template <class T>
std::vector<T> copy_of(const Vector<T>& array) {
  return {array.data(), array.data() + array.size()};
}

Borrowing<Features> dense(const Array& array, const Texts& names, const std::map<Index, Texts>& categories) {
  const MatrixView view = view_of(array);
  Features x =
      array.device_type() == nb::device::cpu::value ? Features(view, names) : Features(DeviceView(view), names);
  for (const auto& [column, levels] : categories) x = x.with_category(column, levels);
  return {x, {array}};
}

Borrowing<Features> sparse(Index columns, const Vector<Index>& starts, const Vector<std::int32_t>& indices,
                           const Vector<double>& values, const Texts& names) {
  if (columns > std::numeric_limits<std::int32_t>::max()) throw Error("a sparse matrix must have under 2^31 columns");
  const nb::gil_scoped_release released;
  return {Features(SparseMatrix{columns, copy_of(starts), copy_of(indices), copy_of(values)}, names)};
}

Borrowing<Targets> labels(const Texts& names, const Vector<Index>& positions) {
  Texts all;
  all.reserve(positions.size());
  for (const Index position : std::span(positions.data(), positions.size())) all.push_back(names.at(position));
  return {Targets(all)};
}

Borrowing<Targets> weighted(Borrowing<Targets> y, const Vector<double>& weights) {
  y.value = y.value.with_weights(VectorView(weights.data(), weights.shape_ptr()[0]));
  y.arrays.emplace_back(weights);
  return y;
}

}  // namespace

void bind_data(nb::module_& module) {
  module.attr("UNKNOWN_LEVEL") = unknown_level;
  nb::class_<Borrowing<Features>>(module, "Features").def_static("dense", &dense).def_static("sparse", &sparse);
  nb::class_<Borrowing<Targets>>(module, "Targets")
      .def(nb::init<>())
      .def_static("numbers", [](const Array& array) { return Borrowing<Targets>{view_of(array), {array}}; })
      .def_static("labels", &labels)
      .def("with_weights", &weighted);
}

}  // namespace gramian::python
