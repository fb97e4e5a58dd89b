// Tables that are one set, with a file for each rank. For a single file, these change nothing.
#pragma once

#include "data/csv_shape.hpp"

namespace gramian::detail {

// As find_shape, with the columns of the set's first file that has rows. Later files need no header, and no rows.
TableShape find_shape_in_set(const TextFile& file, const ShapeHints& hints);

// A column holds numbers, or words, if it does so in the first file in which it is not blank.
void agree_on_kinds(const Source& source, TableShape& shape);

}  // namespace gramian::detail
