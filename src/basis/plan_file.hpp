// A basis in a saved model. docs/model-format.md describes it.
#pragma once

#include <gramian/basis.hpp>

#include "common/plans.hpp"
#include "data/archive.hpp"

namespace gramian::detail {

void save_plan(Archive& archive, const backend::BasisPlan& plan);

// What it returns is safe to run on rows of so many columns, whatever the file held.
backend::BasisPlan load_plan(Archive& archive, Index columns, const BasisFunction& callable);

}  // namespace gramian::detail
