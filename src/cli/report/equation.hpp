#pragma once

#include <gramian/model.hpp>
#include <string>

namespace gramian::cli {

// The fitted function in the user's terms and units, and how it gives an answer. Long ones are cut short.
std::string equation(const Model& model);

}  // namespace gramian::cli
