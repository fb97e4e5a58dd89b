// Columns that are kept as text, so that predictions can be written beside them.
#pragma once

#include <gramian/data.hpp>
#include <span>
#include <string>

#include "io/csv/shape.hpp"

namespace gramian::detail {

// The columns that `lists` name, in the rows of `part`. Needs: the line on which each of those rows starts.
CopiedColumns copy_columns(const TextFile& file, TextFile::Part part, const TableShape& shape,
                           std::span<const std::string> lists, std::span<const Index> lines);

}  // namespace gramian::detail
