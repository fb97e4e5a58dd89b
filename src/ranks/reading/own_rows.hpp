// Hands a reader this rank's part of a file. The readers, in io/, know nothing of the other parts.
// In each function, `schema` is null for training data.
#pragma once

#include "data/schema.hpp"
#include "data/table.hpp"
#include "io/column_file.hpp"
#include "ranks/reading/shared_file.hpp"

namespace gramian::detail {

Table read_own_rows(const SharedFile& shared, Format format, const ReadOptions& options, const Schema* schema);

// Adds the targets or the weights from a file of their own. It must have a value for each row of the ranks that share
// it.
void read_own_column(const SharedFile& shared, ColumnRole role, const ReadOptions& options, const Schema* schema,
                     Table& table);

}  // namespace gramian::detail
