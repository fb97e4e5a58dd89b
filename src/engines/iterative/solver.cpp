// Newton's method can solve every problem, on any device. Where one CPU holds all the rows, coordinate descent goes
// first, and hands over if it is slow. If both are slow on a small lasso, exact steps finish it.
#include "engines/iterative/solver.hpp"

#include <algorithm>

#include "engines/iterative/certificate.hpp"
#include "engines/iterative/convergence.hpp"
#include "engines/iterative/descent/dual_descent.hpp"
#include "engines/iterative/descent/lasso_descent.hpp"
#include "engines/iterative/direct/exact_steps.hpp"

namespace gramian::detail {
namespace {

// These limits and factors are judgements. They cost time, and not accuracy, if they are wrong.
constexpr Index most_newton_steps = 2000;
// A step that promises less than this share of the objective, and finds no smaller gap, has made no progress.
constexpr double idle_share = 1e-14;
constexpr Index most_steps_in_a_round = 20;
constexpr Index most_diverging_steps = 3;
constexpr Index most_idle_steps = 3;
constexpr Index most_idle_rounds = 8;
// A Newton step is solved until rᵀM⁻¹r has fallen by the first factor or, if it may be the last, the second.
constexpr double forcing = 0.02;
constexpr double exact_forcing = 1e-18;
// A sketch is about equally good in every direction, so under a log-loss a rougher step does as well, in fewer passes.
constexpr double sketched_forcing = 0.1;
constexpr double separating_forcing = 1e-8;
// An augmented Lagrangian narrows its corners by the first factor after a round of few steps, and else by the second.
constexpr double quick_narrowing = 4;
constexpr double slow_narrowing = 2;
constexpr Index few_steps = 4;
constexpr double least_width = 1e-5;
// For coordinate descent, an entry of Φ takes 12 bytes as it is written out, and as many again in the descent's copy.
constexpr Index bytes_for_an_entry = 24;

bool suits_descent(const RowState& rows) {
  const Terms& terms = rows.terms;
  const ElasticNet& penalty = rows.problem.penalty;
  if (!terms.device.iteration().suits_serial_steps() || terms.training.split.ranks() > 1 || rows.problem.outputs > 1 ||
      !(penalty.gives_gap() || penalty.positive) || rows.rule.polishes)
    return false;
  if (!std::in_range<std::int32_t>(terms.all_rows()) || bytes_for_an_entry * terms.entries() > terms.device.memory())
    return false;
  const backend::BasisPlan* plan = terms.plan();
  return plan == nullptr || (plan->layers.empty() && (penalty.has_corner() || !can_sketch(rows)));
}

// Newton's method. Where the hinge or the penalty has a corner, it goes in rounds: each solves the smoothed problem
// well enough, and then moves the multipliers.
class NewtonRounds {
 public:
  explicit NewtonRounds(ConvergenceCheck& check) : check_(check) {}

  StopReason run() {
    newton_.differentiate();
    if (has_corner_) newton_.penalty.round_corner(newton_.pulls());
    // A start from the active set is exact, and a smoothed step would only blur its zeros.
    const bool is_only_bounded = !rows_.problem.penalty.gives_gap();
    if ((!has_corner_ || is_only_bounded) && check_.at_point()) return StopReason::tolerance;
    std::optional<StopReason> stop;
    for (Index steps = 1, in_round = 1; !stop; ++steps, ++in_round) {
      const NewtonStep step = newton_.step([&](const Residual& residual) { return is_enough(residual); });
      // If no score has moved far, the predicted duals are the true ones, which take one pass less.
      if (step.moved_rows > 0 && check_.may_be_last(step.fall) && !rows_.limit() && check_.at_linear_duals(step.length))
        return StopReason::tolerance;
      newton_.differentiate();
      const bool is_over = has_rounds_ && is_round_over(step, in_round);
      const bool passes = has_corner_ ? is_over && check_.at_sparse_point() : check_.at_point();
      if (passes && !can_separate()) return StopReason::tolerance;
      if (const std::optional verdict = passes || moves_ > 0 ? watch_separation(step) : std::nullopt) return *verdict;
      stop = rows_.limit();
      if ((is_over || !has_rounds_) && is_idle(step)) stop = StopReason::rounding;
      if (steps == most_newton_steps) stop = StopReason::stalled;
      if (is_over) start_round(std::exchange(in_round, 0));
    }
    const bool passes = has_corner_ ? check_.at_sparse_point(true) : check_.at_point(true);
    return moves_ > 0 && stop == StopReason::rounding ? StopReason::separable
           : passes && moves_ == 0                    ? StopReason::tolerance
                                                      : *stop;
  }

 private:
  [[nodiscard]] bool is_enough(const Residual& residual) const {
    // A step shows the direction in which classes separate only if it is solved well.
    if (can_separate()) return residual.preconditioned <= separating_forcing * residual.first_preconditioned;
    const bool is_last = (rows_.problem.loss.is_quadratic() && !has_corner_) || check_.may_be_last(residual.fall);
    return residual.preconditioned <= (is_last ? exact_forcing : forcing_) * residual.first_preconditioned ||
           (!has_rounds_ && check_.expects_to_pass(residual));
  }

  [[nodiscard]] bool is_negligible(const NewtonStep& step) const {
    return step.length == 0 || step.fall <= idle_share * newton_.sums().loss;
  }

  // Whether moving the multipliers would gain more than another step.
  [[nodiscard]] bool is_round_over(const NewtonStep& step, Index steps) const {
    if (has_corner_)
      return is_negligible(step) || steps == most_steps_in_a_round ||
             step.fall <= newton_.penalty.multiplier_change(newton_.w);
    // A narrow hinge is so stiff that a step which barely lowers the objective can still change the duals.
    if (is_negligible(step) && steps > few_steps) return true;
    return penalty_share(rows_, newton_.w, newton_.pulls()).gap <= newton_.sums().gap;
  }

  // Whether there has been no progress for too long.
  bool is_idle(const NewtonStep& step) {
    const double share = check_.latest().share;
    idle_ = share < 0.9 * least_share_ || !is_negligible(step) ? 0 : idle_ + 1;
    least_share_ = std::min(least_share_, share);
    return idle_ > (has_rounds_ ? most_idle_rounds : most_idle_steps);
  }

  // With no penalty, the scores of rows that can be separated keep moving, however small the gradient has become. Such
  // a step can alternate with one that tidies the other directions, so convergence takes two quiet steps in a row.
  std::optional<StopReason> watch_separation(const NewtonStep& step) {
    quiet_steps_ = step.moved_rows > 0 ? 0 : quiet_steps_ + 1;
    if (step.moved_rows > 0 && ++moves_ == most_diverging_steps) return StopReason::separable;
    if (quiet_steps_ < 2) return std::nullopt;
    moves_ = 0;
    return check_.meets_aim(check_.latest()) ? std::optional(StopReason::tolerance) : std::nullopt;
  }
  [[nodiscard]] bool can_separate() const {
    return !rows_.problem.penalty.gives_gap() && rows_.problem.loss.classifies;
  }

  void start_round(Index steps_of_last) {
    // A hinge's first multipliers are 0, so their first move is the largest. Quick narrowing on top of that would leave
    // few rows with any curvature, and Newton's steps would then be short.
    const bool is_first_of_hinge = !has_corner_ && rounds_++ == 0;
    const double narrowing = steps_of_last <= few_steps && !is_first_of_hinge ? quick_narrowing : slow_narrowing;
    if (has_corner_) {
      newton_.penalty.update_multipliers(newton_.w, narrowing);
    } else {
      rows_.run(RowStep::keep_duals);
      rows_.width() = std::max(rows_.width() / narrowing, least_width * rows_.score_scale());
    }
    newton_.differentiate();
  }

  ConvergenceCheck& check_;
  RowState& rows_ = check_.rows;
  NewtonCg& newton_ = check_.newton;
  const bool has_corner_ = rows_.problem.penalty.has_corner();
  const bool has_rounds_ = has_corner_ || rows_.problem.loss.kind == backend::LossKind::hinge;
  const double forcing_ =
      rows_.problem.is_log_loss() && rows_.problem.penalty.ridge > 0 && !has_corner_ && can_sketch(rows_)
          ? sketched_forcing
          : forcing;
  double least_share_ = HUGE_VAL;
  Index rounds_ = 0;
  Index idle_ = 0;
  Index moves_ = 0;
  Index quiet_steps_ = 0;
};

}  // namespace

IterativeSolution solve_iteratively(const Terms& terms, const IterativeProblem& problem, const IterativeRule& rule,
                                    std::span<const std::vector<double>> start) {
  RowState rows(terms, problem, rule);
  std::vector w = start.empty() ? large_vector<double>(rows.size) : terms.from_planes(start);
  if (!start.empty() && rows.intercepts > 0) w[0] -= rows.target_mean();
  for (Index e = rows.intercepts; e < rows.size && problem.penalty.positive; ++e) w[e] = std::max(w[e], 0.0);
  NewtonCg newton(rows, Over::terms, w);
  ConvergenceCheck check(rows, newton);
  rows.pause_at = passes_before_exact_steps(rows);
  std::optional<StopReason> stop;
  if (suits_descent(rows)) stop = problem.penalty.has_corner() ? descend_by_columns(check) : descend_by_rows(check);
  StopReason reason = stop ? *stop : NewtonRounds(check).run();
  if (std::exchange(rows.pause_at, std::nullopt) && reason != StopReason::tolerance) {
    const std::optional limit = rows.limit();
    reason = limit ? *limit : take_exact_steps(check);
  }
  return std::move(check).solution(reason);
}

}  // namespace gramian::detail
