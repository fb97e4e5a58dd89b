// Which of a table's columns are the features, and which is the target.
#pragma once

#include "data/csv_shape.hpp"
#include "data/schema.hpp"

namespace gramian::detail {

inline constexpr Index no_column = -1;

TableLayout choose_columns(const TextFile& file, const TableShape& shape, const ReadOptions& options);

// The target is no_column where the table lacks it. A guess adds a warning to the shape.
TableLayout match_columns(const TextFile& file, TableShape& shape, const Schema& schema);

}  // namespace gramian::detail
