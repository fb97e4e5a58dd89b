// Which of a file's columns are the features, the target and the weights.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/schema.hpp"

namespace gramian::detail {

struct ParsedFormula;

struct FileColumns {
  std::string_view file;
  std::span<const std::string> names;
};

// With `target_elsewhere`, no column is the target. Nor is one where a formula computes it.
TableLayout choose_columns(const FileColumns& columns, const ReadOptions& options, bool target_elsewhere);

// The options' formula on these columns. Its "." leaves out those that the options give another part.
ParsedFormula formula_on(const FileColumns& columns, const ReadOptions& options);

// The columns that lists with commas name, in their order.
std::vector<Index> listed_columns(const FileColumns& columns, std::span<const std::string> lists);

// These find a model's columns. The target is no_column where the file lacks it.
// The first takes the training file's columns, the same without the target, or the features alone.
TableLayout match_by_position(const FileColumns& columns, const Schema& schema);
TableLayout match_by_name(const FileColumns& columns, const Schema& schema, std::vector<std::string>& warnings);

}  // namespace gramian::detail
