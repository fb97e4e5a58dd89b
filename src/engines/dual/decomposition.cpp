#include "engines/dual/decomposition.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "backend/sum_list.hpp"
#include "engines/dual/descent.hpp"
#include "engines/dual/kkt_check.hpp"
#include "engines/dual/locality/local_solver.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::Precision;
using States = std::vector<DualState*>;

// A descent aims at these shares of the allowed violation: the first at first, and the next after each failed check.
// That leaves more and more room for the rounding errors that the check finds. The shares are judgements.
constexpr std::array goal_shares{0.9, 0.5, 0.25};
// Errors above this share of the allowed violation would defeat even the last goal, if they came again.
constexpr double tolerable_error_share = goal_shares.back();
// They seldom do. The check has corrected the gradients that matter, and the few short steps that are left add little
// error, as in iterative refinement. So float32 gets a second descent, unless the first check found errors above this
// multiple of the allowed violation. It is a judgement.
constexpr double refinable_error = 16;

// Asks for Kβ at some rows.
void request_sums(backend::SumList& sums, const std::vector<Index>& targets, const DualState& state) {
  auto [rows, values] = targets.empty() ? RowCoefficients{} : state.coefficients();
  sums.add() = {targets, std::move(rows), std::move(values)};
}

// Computes the gradient of each start that has none.
void find_gradients(const SolverControl& control, TrainingKernel& kernel, Precision precision, States states) {
  std::erase_if(states, [](const DualState* state) { return !state->gradient.empty(); });
  backend::SumList sums;
  for (const DualState* state : states) request_sums(sums, state->problem.rows, *state);
  sums.run(kernel.all_points(precision, control.in_round()), control.cancellable());
  for (Index k = 0; k < std::ssize(states); ++k) {
    backend::SumList::Sum& sum = sums[k];
    std::ranges::transform(sum.sums, states[k]->problem.linear, sum.sums.begin(), std::plus{});
    states[k]->gradient = std::move(sum.sums);
    states[k]->outcome.gradient_error = 0;
    states[k]->descent.squared_steps =
        std::inner_product(sum.weights.begin(), sum.weights.end(), sum.weights.begin(), 0.0);
  }
}

bool hulls_meet(const TrainingKernel& kernel, const DualState& state) {
  if (state.problem.constraint != Constraint::hulls) return false;
  double square = 0;
  for (const Index row : state.problem.rows)
    square += kernel.rounding.largest_value(kernel.norms[row], kernel.norms[row]);
  return state.quadratic_term() <= std::pow(least_separation, 2) * square / static_cast<double>(state.size());
}

// Descends and checks, again and again, until each problem has a reason to stop or has shown that this precision is not
// enough for it. Returns those for which it is not enough.
States solve_in(Precision precision, const SolverControl& control, TrainingKernel& kernel, States open) {
  if (!open.empty()) find_gradients(control, kernel, precision, open);
  std::map<const DualState*, std::size_t> failed_checks;
  States need_more_precision;
  while (!open.empty()) {
    for (DualState* state : open) state->descent.goal = goal_shares[failed_checks[state]] * state->allowed_violation();
    control.clock.lap("set-up");
    descend(control, kernel, precision, open);
    control.clock.lap(precision == Precision::float32 ? "descent in float32" : "descent in float64");
    const std::vector<GradientError> errors = check_violations(control, kernel, precision, open);
    control.clock.lap("check");

    States again;
    for (Index k = 0; k < std::ssize(open); ++k) {
      DualState& state = *open[k];
      Outcome& outcome = state.outcome;
      if (!std::isfinite(state.objective())) fail("the solution overflows; scale the features, or lower the cost");
      const double allowed = state.allowed_violation();
      if (outcome.violation <= allowed && errors[k].of_check <= allowed) outcome.stop = StopReason::tolerance;
      outcome.hulls_meet = hulls_meet(kernel, state);
      if (outcome.hulls_meet) outcome.stop = StopReason::stalled;
      // The allowed violation falls as two hulls draw near. If it has fallen below the goal, the descent merely stopped
      // early, and its check does not count as failed.
      const bool aimed_low_enough = allowed > state.descent.goal;
      if (aimed_low_enough) ++failed_checks[&state];
      const bool may_refine = precision == Precision::float32 && aimed_low_enough && failed_checks[&state] == 1;
      const double tolerable = (may_refine ? refinable_error : tolerable_error_share) * allowed;
      const bool noisy = errors[k].observed > tolerable || errors[k].of_check > allowed;
      if (may_refine) state.descent.squared_steps = 0;
      const bool gives_up = aimed_low_enough ? noisy || failed_checks[&state] == goal_shares.size()
                                             : noisy && precision == Precision::float32;
      if (outcome.stop == StopReason::stalled || (!outcome.stop && gives_up)) {
        need_more_precision.push_back(&state);
      } else if (!outcome.stop) {
        again.push_back(&state);
      }
    }
    open = std::move(again);
  }
  return need_more_precision;
}

}  // namespace

Index batch_size(const SolverControl& control, TrainingKernel& kernel, std::span<const Index> sizes) {
  const Index host_memory = backend::default_memory(available_memory());
  Index variables = sizes[0];
  Index largest = sizes[0];
  Index count = 1;
  for (; count < std::ssize(sizes); ++count) {
    variables += sizes[count];
    largest = std::max(largest, sizes[count]);
    const Index vectors = backend::bytes_for_a_variable * variables;
    const Index work_space =
        kernel.all_points(kernel.first_precision(), control.in_round()).batch_bytes(count + 1, variables, largest);
    if (vectors > host_memory || kernel.rows.per_rank(vectors) + work_space > kernel.memory) break;
  }
  return kernel.rows.min_over_ranks(count);
}

void solve_by_decomposition(const SolverControl& control, TrainingKernel& kernel, std::span<DualState* const> states) {
  States plain;
  States in_float32;
  States in_float64;
  // Problems that are solved locally take turns, so each makes only its part of the batch's progress.
  double solved = 0;
  SolverControl in_turn = control;
  in_turn.on_round = [&](Progress round) {
    round.fraction = (solved + round.fraction) / static_cast<double>(states.size());
    if (control.on_round) control.on_round(round);
  };
  for (DualState* state : states) {
    const double box = std::max(std::ranges::max(state->problem.upper), -std::ranges::min(state->problem.lower));
    if (Rounding::in_float32_range(box) && solve_locally(in_turn, kernel, *state)) {
      ++solved;
      continue;
    }
    plain.push_back(state);
    state->descent.needs_float64 |= kernel.first_precision() == Precision::float64 || !Rounding::in_float32_range(box);
    (state->descent.needs_float64 ? in_float64 : in_float32).push_back(state);
  }
  if (plain.empty()) return;
  for (DualState* state : solve_in(Precision::float32, control, kernel, in_float32)) {
    state->gradient.clear();
    state->descent.needs_float64 = true;
    state->outcome.stop.reset();
    in_float64.push_back(state);
  }
  for (DualState* state : solve_in(Precision::float64, control, kernel, in_float64)) {
    if (!state->outcome.stop) state->outcome.stop = StopReason::rounding;
  }

  backend::SumList sums;
  for (const DualState* state : plain) request_sums(sums, state->problem.held_out, *state);
  sums.run(kernel.all_points(kernel.held_precision(), control.in_round()), control.cancellable());
  for (Index k = 0; k < std::ssize(plain); ++k) plain[k]->held_out_k_beta = std::move(sums[k].sums);
}

}  // namespace gramian::detail
