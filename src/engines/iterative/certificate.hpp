// The duality gap, which every method of the iterative engine must pass. It is a sum of shares that are never negative,
// one for each row and each coefficient, so no digits cancel.
#pragma once

#include "engines/iterative/row_state.hpp"

namespace gramian::detail {

// An estimate of the gap can save a pass.
enum class Rigour { estimate, bound };

// The coefficients' part of the objective, and of the gap at the dual point whose pulls Φᵀβ are given. That part of the
// gap is infinite if a pull is more than the lasso alone can resist.
struct PenaltyShare {
  double objective;
  double gap;
};
PenaltyShare penalty_share(const RowState& rows, std::span<const double> w, std::span<const double> pulls,
                           double scale = 1);

// Needs: the rows' scores at w, and their duals, which have these pulls. `at_duals` has the rows' sums for those duals.
// The gap proves something only if is_balanced().
Certificate certify(RowState& rows, std::span<const double> w, std::span<const double> pulls, const RowSums& at_duals,
                    Rigour rigour = Rigour::bound);

// Whether Σβ is 0 but for rounding, as the dual of a problem with an intercept demands. `size` is Σ|β|.
bool is_balanced(const RowState& rows, std::span<const double> pulls, double size);

// As in problem.hpp, but an optimum of 0 counts as reached.
double share_of_optimum(const RowState& rows, double gap, double objective);

}  // namespace gramian::detail
