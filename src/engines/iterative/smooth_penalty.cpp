#include "engines/iterative/smooth_penalty.hpp"

#include <algorithm>

#include "engines/iterative/preconditioner.hpp"

namespace gramian::detail {
namespace {

// An intercept can have no curvature: under a hinge with no row near its corner, or along the sum of the softmax's.
// This share of the total cost keeps its step finite.
constexpr double intercept_damping = 1e-10;
// A stiffer band would leave the multipliers too few digits.
constexpr double most_stiffness = 1e6;

}  // namespace

SmoothPenalty::SmoothPenalty(RowState& rows, Over columns)
    : rows_(rows), penalty_(rows.problem.penalty), end_(columns == Over::terms ? rows.size : rows.intercepts) {}

void SmoothPenalty::round_corner(std::span<const double> pulls) {
  squares_ = weighted_squares(rows_, Over::terms, RowStep::give_costs);
  std::ranges::replace(squares_, 0.0, 1.0);
  multipliers_.resize(end_);
  std::ranges::transform(pulls, multipliers_.begin(), [&](double pull) { return penalty_.resisted(pull); });
}

std::array<double, 2> SmoothPenalty::derivatives(Index e, double w) const {
  if (multipliers_.empty()) return {penalty_.ridge * w, penalty_.ridge};
  const double resisted = penalty_.resisted(force(e, w));
  return {(penalty_.ridge * w) + resisted, penalty_.ridge + (resisted == force(e, w) ? stiffness_ * squares_[e] : 0)};
}

void SmoothPenalty::differentiate(std::span<const double> w, std::span<const double> pulls, std::span<double> gradient,
                                  std::span<double> diagonal) const {
  const bool is_hinge = rows_.problem.loss.kind == backend::LossKind::hinge;
  for (Index k = 0; k < rows_.intercepts; ++k) {
    gradient[k] = -pulls[k];
    diagonal[k] = intercept_damping * rows_.total_cost() / (is_hinge ? rows_.score_scale() : 1);
  }
  rows_.loops.each(rows_.intercepts, end_, [&](Index e) {
    const auto [first, second] = derivatives(e, w[e]);
    gradient[e] = first - pulls[e];
    diagonal[e] = second + (squares_.empty() ? 0 : damping_ * squares_[e]);
  });
}

std::array<double, 2> SmoothPenalty::along(std::span<const double> w, std::span<const double> step, double t) const {
  return rows_.loops.sums(rows_.intercepts, end_, [&](Index e) {
    const auto [first, second] = derivatives(e, w[e] + (t * step[e]));
    return std::array{first * step[e], second * step[e] * step[e]};
  });
}

std::vector<double> SmoothPenalty::sparse_point(std::span<const double> w) const {
  std::vector point(w.begin(), w.end());
  rows_.loops.each(rows_.intercepts, end_, [&](Index e) {
    point[e] = (force(e, w[e]) - penalty_.resisted(force(e, w[e]))) / (stiffness_ * squares_[e]);
  });
  return point;
}

double SmoothPenalty::multiplier_change(std::span<const double> w) const {
  return rows_.loops.sum(rows_.intercepts, end_, [&](Index e) {
    return std::pow(penalty_.resisted(force(e, w[e])) - multipliers_[e], 2) / (stiffness_ * squares_[e]);
  });
}

void SmoothPenalty::update_multipliers(std::span<const double> w, double narrowing) {
  rows_.loops.each(rows_.intercepts, end_, [&](Index e) { multipliers_[e] = penalty_.resisted(force(e, w[e])); });
  stiffness_ = std::min(stiffness_ * narrowing, most_stiffness);
}

void SmoothPenalty::adapt_damping(double step_length) {
  damping_ = std::clamp(damping_ * (step_length < 0.3 ? 4 : step_length > 0.7 ? 0.1 : 1), 1e-14, 1e-2);
}

}  // namespace gramian::detail
