// --feature: arithmetic on a row's columns, compiled to steps on a stack.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "common/program.hpp"

namespace gramian::detail {

// Gives the step that pushes a name's value.
using NameResolver = std::function<backend::Step(std::string_view name)>;

// Throws an OptionError that says where the text is malformed.
std::vector<backend::Step> compile_expression(std::string_view text, const NameResolver& resolve);

}  // namespace gramian::detail
