#include "engines/iterative/convergence.hpp"

#include <algorithm>

#include "engines/iterative/certificate.hpp"

namespace gramian::detail {
namespace {

// Conjugate gradients aim at this share of the gap that is allowed. It is a judgement.
constexpr double share_of_allowed_gap = 0.8;
// A Newton step on a log-loss leaves a gap of about this multiple of its own fall. It comes from trials.
constexpr double gap_for_a_fall = 1.5;
// What IterativeRule::polishes aims at: about eleven digits of the coefficients.
constexpr double polished_digits = 1e-11;
// Newton's method on the intercepts alone takes a handful of steps. This bounds the rest.
constexpr int most_balancing_steps = 50;

// A gradient test bounds nothing, so a loose `gap` does not loosen it.
double least_acceptable(const RowState& rows) {
  return rows.problem.penalty.gives_gap() ? rows.rule.gap : std::min(rows.rule.gap, IterativeRule::default_gap);
}

// The gradient test for coefficients that are kept positive has only a diagonal to scale by, so it is taken further.
double aim_of(const RowState& rows) {
  const ElasticNet& penalty = rows.problem.penalty;
  if (penalty.gives_gap()) return rows.rule.polishes ? polished_digits * polished_digits : rows.rule.gap;
  return rows.rule.polishes || penalty.positive ? std::min(polished_digits, rows.rule.gap) : least_acceptable(rows);
}

}  // namespace

ConvergenceCheck::ConvergenceCheck(RowState& its_rows, NewtonCg& method)
    : rows(its_rows), newton(method), aim(aim_of(its_rows)) {
  if (!penalty_.gives_gap()) null_loss_ = rows.run(RowStep::differentiate).loss;
}

bool ConvergenceCheck::meets(const Certificate& found, double gap) const {
  return found.share <= gap && found.violation <= rows.rule.tol.value_or(HUGE_VAL);
}

bool ConvergenceCheck::record(std::span<const double> w) {
  const bool ends = meets_aim(latest_);
  const bool is_better = std::isinf(best_.share) ? latest_.objective <= best_.objective : latest_.share <= best_.share;
  if (ends || is_better) {
    best_ = latest_;
    if (best_w_.empty()) best_w_ = large_vector<double>(w.size());
    std::ranges::copy(w, best_w_.begin());
    rows.save_duals();
  }
  rows.rule.report(rows.terms.training, best_.share);
  return ends;
}

// The fall in the loss that a preconditioned gradient step promises, over the null loss, as a root. A coefficient that
// is held at 0 does not count.
double ConvergenceCheck::relative_gradient(std::span<const double> w, std::span<const double> pulls) {
  if (newton.sums().loss == 0 || null_loss_ == 0) return newton.sums().loss == 0 ? 0 : HUGE_VAL;
  if (!penalty_.positive)
    return newton.preconditioner() != nullptr ? std::sqrt(newton.gradient_size() / (2 * null_loss_)) : HUGE_VAL;
  if (squares_.empty()) squares_ = weighted_squares(rows, Over::terms, RowStep::give_costs);
  const double size = rows.loops.sum(0, rows.size, [&](Index e) {
    const bool can_move = e < rows.intercepts || w[e] > 0 || pulls[e] > 0;
    return can_move && squares_[e] > 0 ? pulls[e] * pulls[e] / squares_[e] : 0;
  });
  return std::sqrt(size / (4 * null_loss_));
}

// Under a quadratic loss the gap at the loss's derivative can exceed the true error by the Hessian's condition number.
// The sketch corrects that dual point, and leaves a gap of at most excess · gᵀM⁻¹g / 2.
double ConvergenceCheck::sketch_excess() const {
  const bool applies = rows.problem.loss.is_quadratic() && !penalty_.has_corner() && penalty_.ridge > 0;
  return applies && newton.preconditioner() != nullptr ? newton.preconditioner()->excess() : HUGE_VAL;
}

bool ConvergenceCheck::expects_to_pass(const Residual& residual) const {
  if (penalty_.ridge == 0) return residual.preconditioned <= share_of_allowed_gap * aim * aim * null_loss_;
  const double excess = sketch_excess();
  const double gap =
      std::isfinite(excess) ? excess * residual.preconditioned / 2 : residual.squares / (2 * penalty_.ridge);
  const double left = has_linear_duals() ? gap_for_a_fall * residual.fall : 0;
  return !rows.rule.tol && gap + left <= share_of_allowed_gap * aim * (latest_.objective - residual.fall);
}

bool ConvergenceCheck::has_linear_duals() const {
  return rows.problem.is_log_loss() && penalty_.ridge > 0 && !penalty_.has_corner() && !rows.rule.polishes;
}

bool ConvergenceCheck::may_be_last(double fall) const {
  return has_linear_duals() && gap_for_a_fall * fall <= aim * (latest_.objective - fall) / 2;
}

bool ConvergenceCheck::needs_balance() const {
  return penalty_.gives_gap() && std::isinf(sketch_excess()) && !is_balanced(rows, newton.pulls(), newton.sums().size);
}

// A tenth of the allowance leaves a margin for the rounding of the next pass.
void ConvergenceCheck::balance(std::span<double> intercepts) {
  NewtonCg alone(rows, Over::constant, intercepts);
  const auto is_enough = [](const Residual& r) { return r.preconditioned <= 1e-10 * r.first_preconditioned; };
  for (int steps = 0; steps < most_balancing_steps; ++steps) {
    if (is_balanced(rows, alone.pulls(), alone.differentiate().size / 10) || alone.step(is_enough).length == 0) break;
  }
}

// certify_once() sets the latest certificate, and returns the point that it is for.
template <class Certify>
bool ConvergenceCheck::with_balance(bool last, const Certify& certify_once) {
  std::span<const double> point = certify_once();
  if (needs_balance()) {
    if (!last && !meets_aim(latest_)) return false;
    if (point.data() != newton.w.data()) newton.differentiate();
    balance(newton.w.first(rows.intercepts));
    newton.differentiate();
    point = certify_once();
    if (needs_balance()) latest_.gap = latest_.share = HUGE_VAL;
  }
  return record(point);
}

// The duals stand for a plane of their own, which w only approaches. The KKT conditions must hold for both.
void ConvergenceCheck::add_violation_of_duals() {
  std::vector plane(newton.w.begin(), newton.w.end());
  rows.loops.each(rows.intercepts, rows.size, [&](Index e) { plane[e] = newton.pulls()[e] / penalty_.ridge; });
  rows.pass(Over::terms, RowStep::keep_scores, plane, {});
  latest_.violation = std::max(latest_.violation, 2 * rows.run(RowStep::check_scores).violation);
  newton.differentiate();
}

// A smooth loss has no gap at its own derivative, so the sums from differentiating will do.
bool ConvergenceCheck::at_point(bool last) {
  return with_balance(last, [&] {
    latest_ =
        certify(rows, newton.w, newton.pulls(), newton.sums(), needs_balance() ? Rigour::estimate : Rigour::bound);
    if (!penalty_.gives_gap()) latest_.share = relative_gradient(newton.w, newton.pulls());
    if (const double excess = sketch_excess(); std::isfinite(excess)) {
      latest_.gap = excess * newton.gradient_size() / 2;
      latest_.share = share_of_optimum(rows, latest_.gap, latest_.objective);
    }
    if (rows.rule.tol && (last || meets_aim(latest_))) add_violation_of_duals();
    return newton.w;
  });
}

bool ConvergenceCheck::at_sparse_point(bool last) {
  std::vector<double> point;
  return with_balance(last, [&] {
    point = newton.penalty.sparse_point(newton.w);
    if (penalty_.gives_gap()) {
      rows.pass(Over::terms, RowStep::keep_scores, point, {});
      latest_ = certify(rows, point, newton.pulls(), rows.run(RowStep::check_scores));
    } else {
      std::vector pulls = large_vector<double>(rows.size);
      const double loss = rows.pass(Over::terms, RowStep::score, point, pulls).loss;
      latest_ = {.loss = loss, .objective = loss, .share = relative_gradient(point, pulls)};
    }
    return std::span(point);
  });
}

bool ConvergenceCheck::at_duals(std::span<const double> duals, double intercept) {
  rows.send(duals, &backend::RowArrays::duals);
  std::vector pulls = large_vector<double>(rows.size);
  rows.pass(Over::terms, RowStep::give_duals, {}, pulls);
  rows.loops.each(0, rows.size,
                  [&](Index e) { newton.w[e] = e < rows.intercepts ? intercept : pulls[e] / penalty_.ridge; });
  return against_pulls(pulls);
}

// The loss's derivative is a poor dual point under a small ridge: its gap is the error times up to the Hessian's
// condition number. The duals that Newton's linear model predicts leave only the residual of conjugate gradients. The
// rows then take scores whose derivatives are those duals, since the duals at any scores are feasible.
bool ConvergenceCheck::at_linear_duals(double length) {
  rows.run(RowStep::take_step, -length);
  rows.run(RowStep::take_linear_step);
  if (std::vector<double> shifts(rows.intercepts); !shifts.empty()) balance(shifts);
  rows.run(RowStep::differentiate);
  std::vector pulls = large_vector<double>(rows.size);
  rows.pass(Over::terms, RowStep::give_duals, {}, pulls);
  return against_pulls(pulls);
}

// Checks w against the duals that the rows hold, whose pulls these are.
bool ConvergenceCheck::against_pulls(std::span<const double> pulls) {
  rows.pass(Over::terms, RowStep::keep_scores, newton.w, {});
  const RowSums sums = rows.run(RowStep::check_scores);
  latest_ = certify(rows, newton.w, pulls, sums);
  return std::isfinite(latest_.gap) && is_balanced(rows, pulls, sums.size) && record(newton.w);
}

IterativeSolution ConvergenceCheck::solution(StopReason stop) && {
  const bool is_stuck = stop == StopReason::rounding || stop == StopReason::stalled;
  if (is_stuck && meets(best_, least_acceptable(rows))) stop = StopReason::tolerance;
  IterativeSolution found{best_, rows.terms.to_planes(best_w_, rows.problem.outputs), rows.saved_duals(), rows.passes(),
                          stop};
  found.planes[0][0] += rows.target_mean();
  return found;
}

}  // namespace gramian::detail
