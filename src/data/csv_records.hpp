// A table's records and cells, with no opinion on what they mean.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "data/text_file.hpp"

namespace gramian::detail {

// Calls use(first line, trimmed cells) for each record that has a cell with something in it, until that returns false.
void for_each_record(const TextFile& file, char separator,
                     const std::function<bool(Index, std::span<const std::string_view>)>& use);

// Empty, NA, NaN and the like.
bool is_missing(std::string_view cell);

// A finite number, with a decimal point or a decimal comma.
std::optional<double> cell_number(std::string_view cell);

}  // namespace gramian::detail
