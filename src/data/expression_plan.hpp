// An expression in the features, as a plan that a back end runs.
#pragma once

#include "common/plans.hpp"
#include "data/stores.hpp"
#include "options/formula/expression.hpp"

namespace gramian::detail {

// The plan has one term. Arithmetic on a category, and a text that is not a level, are Errors that point into `source`.
// Needs: every reference found among the features.
backend::BasisPlan plan_of(const Expression& expression, const Source& source, const Categories& categories);

}  // namespace gramian::detail
