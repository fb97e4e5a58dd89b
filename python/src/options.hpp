// The library's options from dictionaries, whose keys are the command line's words. A key left out keeps its default.
#pragma once

#include <nanobind/nanobind.h>

#include <gramian/tune.hpp>

namespace gramian::python {

ModelOptions model_options(const nanobind::dict& given);
Search search_options(const nanobind::dict& given);

}  // namespace gramian::python
