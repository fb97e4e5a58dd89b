// The file formats. Each reads training data or, given its schema, data for a model.
#pragma once

#include <filesystem>
#include <gramian/data.hpp>

#include "data/schema.hpp"
#include "data/text_file.hpp"

namespace gramian::detail {

Stores read_table(const TextFile& file, const ReadOptions& options, const Schema* schema);
Stores read_libsvm(const TextFile& file, const ReadOptions& options, const Schema* schema);
Stores read_npy(const std::filesystem::path& path, const ReadOptions& options, const Schema* schema);

// An array of one dimension is a column.
Numbers map_npy(const std::filesystem::path& path);

enum class ColumnRole { targets, weights };

// Reads the file of targets or of weights that the options name into `data`. It must have a value for each row.
void read_column(ColumnRole role, const ReadOptions& options, const Schema* schema, Stores& data);

}  // namespace gramian::detail
