// The file formats. Each reads this rank's share of training data or, given its schema, data for a model.
#pragma once

#include <filesystem>
#include <gramian/data.hpp>

#include "data/schema.hpp"
#include "io/text_file.hpp"

namespace gramian::detail {

Stores read_table(const TextFile& file, const ReadOptions& options, const Schema* schema);
Stores read_libsvm(const TextFile& file, const ReadOptions& options, const Schema* schema);
Stores read_npy(const Source& source, const ReadOptions& options, const Schema* schema);

// The rows that `choose` picks from so many. An array of one dimension is a column.
Numbers map_npy(const Source& source, const std::function<Run(Index rows)>& choose);

enum class ColumnRole { targets, weights };

// Reads a file of targets or of weights into `data`. It must have a value for each row of the ranks that share it.
void read_column(const Source& source, ColumnRole role, const ReadOptions& options, const Schema* schema, Stores& data);

}  // namespace gramian::detail
