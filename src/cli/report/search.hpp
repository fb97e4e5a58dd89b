// The words of a search, for its report and its picture.
#pragma once

#include <gramian/tune.hpp>
#include <string>
#include <vector>

#include "options/model_options.hpp"
#include "options/search_lists.hpp"

namespace gramian::cli {

using detail::is_loss;
using detail::name_of;

// The options that the trials name, in the order of Search.
std::vector<std::string> searched_options(const Tuning& tuning);

// The value that a trial gives to an option.
std::string setting(const Trial& trial, const std::string& option);

}  // namespace gramian::cli
