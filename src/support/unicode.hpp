// Users' names and labels, which may be in any script.
#pragma once

#include <string>
#include <string_view>

namespace gramian {

bool is_ascii(std::string_view text);

// The same text, with a plain space in place of each no-break or thin one.
std::string with_plain_spaces(std::string_view text);

// The key by which names and levels are compared. It ignores letter case, full-width forms, whether an accent is
// encoded with its letter or apart, and the kind and number of spaces.
std::string folded(std::string_view text);

}  // namespace gramian
