// The words of a search, for its report and its picture.
#pragma once

#include <array>
#include <gramian/tune.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace gramian::cli {

// In the order of Metric, as --metric takes them.
inline constexpr std::array<std::string_view, 8> metric_names{
    "auto", "accuracy", "balanced-accuracy", "f1", "auc", "rmse", "mae", "r2"};

inline std::string_view name_of(Metric metric) { return metric_names.at(static_cast<std::size_t>(metric)); }
inline bool is_loss(Metric metric) { return metric == Metric::rmse || metric == Metric::mae; }

// The options that the trials name, in the order of Search.
std::vector<std::string> searched_options(const Tuning& tuning);

// The value that a trial gives to an option.
std::string setting(const Trial& trial, const std::string& option);

}  // namespace gramian::cli
