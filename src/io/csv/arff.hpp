// Weka's ARFF: a table whose columns are declared above it, one to a line.
#pragma once

#include <optional>

#include "io/csv/shape.hpp"

namespace gramian::detail {

// Returns nothing unless the file starts with @relation.
std::optional<TableShape> arff_shape(const TextFile& file);

}  // namespace gramian::detail
