// A formula's terms, added to a plan.
#pragma once

#include "basis/builder.hpp"
#include "options/formula/formula.hpp"

namespace gramian::detail {

// About how many terms it will have. The levels of a factor of numbers are not known before the rows are read.
double count_formula_terms(const ParsedFormula& formula, const Schema& schema);

// Adds the terms of the basis's formula, and records it in the training's schema.
void add_formula(Builder& builder);

}  // namespace gramian::detail
