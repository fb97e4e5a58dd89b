// The file formats. Each reads either training data, or data for a model with a given schema.
#pragma once

#include <gramian/data.hpp>

#include "data/schema.hpp"
#include "data/text_file.hpp"

namespace gramian::detail {

Data read_table(const TextFile& file, const ReadOptions& options);
Data read_table(const TextFile& file, const Schema& schema);

// `schema` is null for training data.
Data read_libsvm(const TextFile& file, const Schema* schema);

}  // namespace gramian::detail
