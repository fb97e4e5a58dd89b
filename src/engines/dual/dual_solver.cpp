#include "engines/dual/dual_solver.hpp"

#include <algorithm>
#include <map>

#include "engines/dual/checkpoint.hpp"
#include "engines/dual/decomposition.hpp"
#include "engines/dual/interior_point/interior_point.hpp"
#include "ranks/dealing.hpp"
#include "support/text.hpp"

namespace gramian::detail {

void DualSolver::expect(std::span<const Index> sizes) {
  replicate_if_faster(space_.rows, work_of(sizes), std::ranges::max(sizes));
}

void DualSolver::solve(const ProblemList& problems, const StoppingRule& rule, SolverCheckpoint* checkpoint) {
  const Index largest = std::ranges::max(problems.sizes);
  require_room(largest);
  if (!space_.streams && !kernel_) kernel_.emplace(training_, space_, largest);
  const SolverControl control{rule,        training_.clock, training_.control.stop, training_.control.on_progress,
                              space_.rows, checkpoint};
  // Ranks that work apart have no common moment at which to save, so with a checkpoint they are not dealt problems.
  deal_and_collect(
      space_.rows, work_of(problems.sizes), checkpoint != nullptr,
      checkpoint != nullptr ? checkpoint->finished() : std::map<Index, DualSolution>{},
      [&](const std::vector<Index>& numbers, const auto& done) { solve_in_batches(control, problems, numbers, done); },
      problems.use);
}

// The interior point's time grows as the variables, and that of decomposition about as their square.
std::vector<double> DualSolver::work_of(std::span<const Index> sizes) const {
  std::vector<double> work(sizes.begin(), sizes.end());
  for (double& size : work) size *= space_.streams ? 1 : size;
  return work;
}

// The interior point holds up to four square matrices of the size of the terms.
void DualSolver::require_room(Index variables) const {
  const DistributedRows& rows = space_.rows;
  const Index terms = space_.streams ? std::ssize(space_.kernel.centre) : 0;
  const Index bytes =
      (backend::bytes_for_a_variable * rows.own_part(variables)) + (4 * terms * terms * bytes_of<double>);
  if (bytes <= rows.free_memory()) return;
  const Index needed = bytes + rows.device.memory() - rows.free_memory();
  fail("a problem of {} needs {} bytes ({}) even with no cache, and {} may use {}; raise --memory",
       counted(variables, "variable"), needed, in_bytes(static_cast<double>(needed)), rows.device.name(),
       in_bytes(static_cast<double>(rows.device.memory())));
}

void DualSolver::solve_in_batches(SolverControl control, const ProblemList& problems, const std::vector<Index>& numbers,
                                  const std::function<void(Index, DualSolution)>& done) {
  const std::vector sizes = gather(problems.sizes, numbers);
  const Index count = std::ssize(numbers);
  Run batch;
  // A solver reports the progress of its batch, and the caller hears that of the whole list.
  double shown = 0;
  control.on_round = [&, tell = control.on_round](Progress round) {
    const double ahead = static_cast<double>(batch.first) + (round.fraction * static_cast<double>(batch.size));
    round.fraction = shown = std::clamp(ahead / static_cast<double>(count), shown, 1.0);
    if (tell) tell(round);
  };
  SolverCheckpoint* checkpoint = control.checkpoint;
  for (; batch.first < count; batch.first += batch.size) {
    batch.size = kernel_ ? batch_size(control, *kernel_, std::span(sizes).subspan(batch.first)) : 1;
    std::vector<DualState> states;
    for (const Index k : batch.of(numbers)) {
      control.in_round().check();
      states.emplace_back(problems.pose(k)).tol = control.rule.tol;
    }
    std::vector<DualState*> open(states.size());
    std::ranges::transform(states, open.begin(), [](DualState& state) { return &state; });
    if (checkpoint != nullptr) checkpoint->open(batch.of(numbers), states);
    try {
      space_.rows.together([&] {
        if (kernel_) return solve_by_decomposition(control, *kernel_, open);
        solve_by_interior_point(control, space_, states[0]);
      });
    } catch (const Cancelled&) {
      if (checkpoint != nullptr) space_.rows.together([&] { checkpoint->save(); });
      throw;
    }
    for (auto state = states.begin(); const Index k : batch.of(numbers)) {
      DualSolution solution = DualSolution::of(*state);
      if (checkpoint != nullptr) checkpoint->close(k, *state, solution);
      if (problems.keep) problems.keep(k, *state);
      done(k, std::move(solution));
      ++state;
    }
    if (checkpoint != nullptr && (checkpoint->is_due() || batch.first + batch.size == count)) checkpoint->save();
  }
}

}  // namespace gramian::detail
