// Dates as ISO 8601 writes them.
#pragma once

#include <optional>
#include <string_view>

namespace gramian {

// The days since the start of 1970, for "2024-05", "2024-05-18", "2024-05-18 17:30" or "2024-05-18T17:30:05.25+02:00".
// A time with an offset is converted to UTC. Slashes may part the date, since the year in front leaves no doubt.
std::optional<double> parse_date(std::string_view text);

}  // namespace gramian
