// A table that is saved as a set of files. Its shape is judged from the files' first lines together, since one part
// alone could be taken for a title, a header or a column of numbers.
#pragma once

#include <span>

#include "io/csv/shape.hpp"

namespace gramian::detail {

// Twice the records that find_shape looks at, to leave room for titles and empty lines.
inline constexpr Index head_lines = 200;

// The file's first head_lines lines, and more if those end inside a quoted cell. It is empty for a blank file.
std::vector<std::string> head_of(const TextFile& file);

// How the files would start if they were one, without the lines that each repeats from the top of the first.
std::string join_heads(std::span<const std::vector<std::string>> heads);

// The line at which the rows of a later file start: below its header, if it has one. `lead` is the joined heads.
Index first_line_of(const TextFile& file, const TextFile& lead, const TableShape& shape);

}  // namespace gramian::detail
