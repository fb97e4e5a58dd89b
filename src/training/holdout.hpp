// Keeping some rows out of a fit, so that it learns nothing from them.
#pragma once

#include "data/table.hpp"
#include "training/training.hpp"

namespace gramian::detail {

// A dense copy of the training rows, in which the holes that the reader filled are filled again, by the weights of `y`.
Table refill_holes(const Training& training, const Targets& y);

}  // namespace gramian::detail
