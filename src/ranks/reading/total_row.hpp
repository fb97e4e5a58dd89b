#pragma once

#include "data/table.hpp"
#include "ranks/collective/group.hpp"

namespace gramian::detail {

// Spreadsheets often end in a row of totals, which reads as one more sample, and would rule a fit. This warns if the
// last row's target, and one of its features, are the sums of those above. `sharers` are the ranks that read the file.
void warn_of_a_total_row(const Group& sharers, Table& table);

}  // namespace gramian::detail
