// The library's options from dictionaries, whose keys are the estimators' parameters. A key left out keeps its default.
#pragma once

#include <nanobind/nanobind.h>

#include "options/model_options.hpp"

namespace gramian::python {

// The kind is under the key "kind".
detail::Kind kind_in(const nanobind::dict& given);
ModelOptions model_options(const nanobind::dict& given);
// The lists, and also "folds", which has each row's, and "metric".
Search search_options(const nanobind::dict& given);

// A message of the library's, with the options that it names spelled as the parameters of this kind's estimator.
std::string with_parameters(std::string_view message, detail::Kind kind);

// Does the work, and passes the message of any error through with_parameters().
template <class Work>
auto naming_parameters(detail::Kind kind, const Work& work) {
  try {
    return work();
  } catch (const OptionError& error) {
    throw OptionError(with_parameters(error.what(), kind));
  } catch (const Error& error) {
    throw Error(with_parameters(error.what(), kind));
  }
}

}  // namespace gramian::python
