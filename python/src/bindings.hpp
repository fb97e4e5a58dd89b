// The parts of the module. gramian/_native.pyi states their types.
#pragma once

#include <nanobind/nanobind.h>

namespace gramian::python {

void bind_data(nanobind::module_& module);
void bind_model(nanobind::module_& module);
void bind_options(nanobind::module_& module);
void bind_formula(nanobind::module_& module);
void bind_fitting(nanobind::module_& module);

}  // namespace gramian::python
