// Targets or weights in a text file of their own, a value a line.
#pragma once

#include "data/schema.hpp"
#include "data/table.hpp"
#include "io/text_file.hpp"

namespace gramian::detail {

enum class ColumnRole { targets, weights };

// Returns a table with no features, whose target is the file's column. `rows` is the number of values to expect, which
// helps to tell a heading from them. `schema` is null for training data.
Table read_column(const TextFile& file, ColumnRole role, Index rows, Missing missing, const Schema* schema);

}  // namespace gramian::detail
