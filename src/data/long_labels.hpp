// Targets that are whole numbers past 2⁵³, as 64-bit identifiers are. Two of them may be the same as doubles.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/schema.hpp"
#include "data/table.hpp"

namespace gramian::detail {

// The number of rows whose first value is_long().
Index count_long(const MatrixView& values);

// The distinct texts of the table's long targets.
std::vector<std::string> long_spellings(const Table& table);

// Turns the targets into labels of text if, as numbers, different labels would become one. `all` are the long spellings
// of all the data, which have so many `rows`. `schema` is null for training data.
void keep_long_labels_apart(Table& table, std::vector<std::string> all, Index rows, const Schema* schema);

}  // namespace gramian::detail
