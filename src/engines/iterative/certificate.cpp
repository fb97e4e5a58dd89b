#include "engines/iterative/certificate.hpp"

#include <algorithm>

#include "engines/dual/stopping_rule.hpp"

namespace gramian::detail {

// The conjugate of the penalty at a pull is excess² / (2 · ridge), where the excess is what the lasso does not resist.
PenaltyShare penalty_share(const RowState& rows, std::span<const double> w, std::span<const double> pulls,
                           double scale) {
  const ElasticNet penalty = rows.problem.penalty;
  const auto [objective, misses, gap] = rows.loops.sums(rows.intercepts, rows.size, [&](Index e) {
    const double resisted = penalty.resisted(scale * pulls[e]);
    const double miss = (penalty.ridge * w[e]) - ((scale * pulls[e]) - resisted);
    return std::array{penalty.at(w[e]), miss * miss, (penalty.lasso * std::abs(w[e])) - (resisted * w[e])};
  });
  return {objective, gap + (misses > 0 ? misses / (2 * penalty.ridge) : 0)};
}

// Under the lasso, shrinking the duals until it resists every pull gives a second dual point, which is the only one if
// there is no ridge.
Certificate certify(RowState& rows, std::span<const double> w, std::span<const double> pulls, const RowSums& at_duals,
                    Rigour rigour) {
  const ElasticNet& penalty = rows.problem.penalty;
  const PenaltyShare share = penalty_share(rows, w, pulls);
  Certificate found{.loss = at_duals.loss,
                    .objective = at_duals.loss + share.objective,
                    .gap = std::max(at_duals.gap, 0.0) + share.gap,
                    .violation = 2 * at_duals.violation};
  double largest = 0;
  for (const double pull : penalty.lasso > 0 ? pulls.subspan(rows.intercepts) : pulls.first(0))
    largest = std::max(largest, penalty.positive ? pull : std::abs(pull));
  if (largest > penalty.lasso) {
    const double scale = std::nextafter(penalty.lasso / largest, 0.0);
    const double of_terms = penalty_share(rows, w, pulls, scale).gap;
    // The rows' part takes a pass, which is not worth making this far from the optimum. It is of second order in the
    // shrinking, so an estimate leaves it out.
    if (of_terms < found.gap && scale > 0.5) {
      const double of_rows = rigour == Rigour::bound ? rows.run(RowStep::check_scores, scale).gap : at_duals.gap;
      found.gap = std::min(found.gap, of_terms + std::max(of_rows, 0.0));
    }
  }
  for (Index k = 0; k < rows.intercepts; ++k) found.gap += std::abs(w[k] * pulls[k]);
  found.share = share_of_optimum(rows, found.gap, found.objective);
  return found;
}

// Where the fit is exact the duals are themselves rounding errors, of the size that the second term allows.
bool is_balanced(const RowState& rows, std::span<const double> pulls, double size) {
  const bool grows_with_score = rows.problem.loss.kind == backend::LossKind::squared_hinge;
  const double total = size + (1e-5 * rows.total_cost() * (grows_with_score ? rows.score_scale() : 1));
  return std::ranges::all_of(pulls.first(rows.intercepts), [&](double sum) { return sum_holds(sum, total); });
}

// An objective that is no more than the rounding of the scores leaves is 0 for all that float64 can tell.
double share_of_optimum(const RowState& rows, double gap, double objective) {
  const backend::RowLoss plain{rows.problem.loss.kind};
  const double rounding = plain.at({0, rows.total_cost()}, 1e-14 * rows.score_scale());
  return !rows.problem.loss.classifies && objective <= rounding ? 0 : share_of_optimum(gap, objective);
}

}  // namespace gramian::detail
