// The pieces that readable reports are made of.
#pragma once

#include <gramian/model.hpp>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace gramian::cli {

// A readable report lists no more terms or classes than this.
inline constexpr std::size_t most_listed = 12;

// Users' text as it is, unless a terminal would obey some of it.
std::string shown(const std::string& text);

template <class... Args>
std::string line(std::string_view name, fmt::format_string<Args...> format, Args&&... args) {
  return fmt::format("  {:<16} {}\n", name, fmt::format(format, std::forward<Args>(args)...));
}

// A line for those that were not listed, if there are any.
std::string and_more(std::size_t count, std::size_t most);

// A line of the first few. It is empty if there are none.
std::string list_line(std::string_view name, std::span<const std::string> items);

// A line of the features that are categories, if there are any.
std::string category_line(const Model& model);

// Columns as wide as their cells. The first `texts` are set to the left, and the others to the right.
std::string table(const std::vector<std::vector<std::string>>& rows, std::size_t texts);

}  // namespace gramian::cli
