// Making the ranks' shares of some data fit together.
#pragma once

#include "data/stores.hpp"
#include "ranks/row_split.hpp"

namespace gramian::detail {

// Gives every rank all the labels, spelled as the first rank to have each spelled it.
void agree_on_labels(const Group& group, TargetStore& y);

// This rank's share, with the labels agreed. It refuses shares whose columns differ. A rank with no rows may give
// anything, and gets the others' columns.
Data agreed_share(const RowSplit& split, const Features& features, const Targets& targets);

}  // namespace gramian::detail
