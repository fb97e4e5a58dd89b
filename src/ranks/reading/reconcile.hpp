// The step after reading, which makes what each rank has read a part of one data set.
#pragma once

#include "data/schema.hpp"
#include "data/table.hpp"
#include "ranks/reading/shared_file.hpp"

namespace gramian::detail {

// Drops rows with holes, codes levels and labels, fills holes and joins the warnings, each with regard to the rows of
// all the ranks. `schema` is null for training data.
Data reconcile(const SharedFile& shared, Table table, const ReadOptions& options, const Schema* schema);

}  // namespace gramian::detail
