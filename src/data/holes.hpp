// Cells with no value. A reader stores them as NaN, and these drop or fill them, whatever the format.
#pragma once

#include "data/schema.hpp"
#include "io/source.hpp"

namespace gramian::detail {

// Whether a reader is to pass a feature's hole on. `schema` is null for training data.
bool allows_holes(Missing missing, const Schema* schema);

// For training data: under `drop` every row with a hole goes, and under `mean` those with no target or no weight.
void drop_holes(const Source& source, Stores& data, Missing missing);
// For training data under `mean`, once the levels are settled. It leaves the values in x.fills.
void fill_holes(const Source& source, Stores& data);

// For a model's data. Only `drop` leaves rows out; otherwise holes are filled as the fit filled them.
void treat_holes_for(const Source& source, const Schema& schema, Stores& data, Missing missing);

}  // namespace gramian::detail
