// gramian._native: errors, devices and contexts.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <bit>
#include <gramian/context.hpp>

#include "bindings.hpp"

namespace nb = nanobind;

// cudaStreamPerThread. CUDA orders it after the legacy stream, for which DLPack arrays are exported.
constexpr std::uintptr_t cuda_stream_per_thread = 2;

NB_MODULE(_native, module) {
  using namespace gramian;
  // scikit-learn's tools expect a ValueError for bad data.
  const nb::exception<Error> error(module, "Error", PyExc_ValueError);
  const nb::exception<OptionError> option_error(module, "OptionError", error);

  module.def("version", &version);
  module.def("devices", [] {
    nb::list found;
    for (const auto& [name, usable, description] : devices()) found.append(nb::make_tuple(name, usable, description));
    return found;
  });

  nb::class_<Context>(module, "Context")
      .def("__init__",
           [](Context* self, const std::string& device, std::uint64_t seed, bool on_default_stream) {
             Resources resources{.seed = seed};
             if (on_default_stream) resources.stream = std::bit_cast<void*>(cuda_stream_per_thread);
             const nb::gil_scoped_release released;
             new (self) Context(device, resources);
           })
      .def_prop_ro("device", &Context::device);

  python::bind_data(module);
  python::bind_model(module);
  python::bind_options(module);
  python::bind_formula(module);
  python::bind_fitting(module);
}
