// What a search varies, and the names of the metrics that it can go by.
#pragma once

#include <array>

#include "options/table.hpp"

namespace gramian::detail {

// The options that Search has a list for, in the order of its members.
std::vector<const Option*> searchable_options();

// These two need an option that has a list. A value of the wrong type throws an OptionError.
std::vector<Value> get_list(const Search& search, const Option& option);
void set_list(Search& search, const Option& option, std::span<const Value> values);

// In the order of Metric.
inline constexpr std::array<std::string_view, 9> metric_names{
    "auto", "accuracy", "balanced-accuracy", "f1", "auc", "rmse", "mae", "r2", "f1-macro"};

inline std::string_view name_of(Metric metric) { return metric_names.at(static_cast<std::size_t>(metric)); }
// Whether a smaller score is the better one.
inline bool is_loss(Metric metric) { return metric == Metric::rmse || metric == Metric::mae; }
// In any letter case, with dashes or underscores. Any other name throws an OptionError.
Metric metric_named(std::string_view name);

}  // namespace gramian::detail
