// Tables that are one set, with a file for each rank. For a single file, these change nothing.
#pragma once

#include "io/csv/shape.hpp"

namespace gramian::detail {

// As find_shape, for the files joined. A later one needs no header, and any may have no rows.
TableShape find_shape_in_set(const TextFile& file, const ShapeHints& hints);

// After judge_late_columns: a column holds words if it does in any file.
void agree_on_kinds(const Source& source, TableShape& shape);

}  // namespace gramian::detail
