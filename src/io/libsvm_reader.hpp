// LIBSVM text: a line is `label index:value ...`, and an absent index is a zero.
#pragma once

#include <vector>

#include "data/indices.hpp"
#include "data/table.hpp"
#include "io/text_file.hpp"

namespace gramian::detail {

// The rows as they are written, before it is settled which indices are features.
struct LibsvmRows {
  std::vector<IndexedRows> pieces;
  std::vector<Index> lines;
  TargetStore y;
  std::vector<std::string> long_targets;
};

LibsvmRows read_libsvm(const TextFile& file, TextFile::Part part, int threads, bool for_model);

// `census` is that of all the data, of which these rows may be a part. `schema` is null for training data.
Table libsvm_table(const TextFile& file, LibsvmRows rows, const IndexCensus& census, const ReadOptions& options,
                   const Schema* schema);

}  // namespace gramian::detail
