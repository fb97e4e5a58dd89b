// How the caller steers a solver: when it is to stop, and what happens between its rounds.
#pragma once

#include <functional>

#include "engines/dual/stopping_rule.hpp"
#include "ranks/distributed_rows.hpp"

namespace gramian::detail {

class SolverCheckpoint;

struct SolverControl {
  StoppingRule rule;
  const Stopwatch& clock;
  std::stop_token cancellation;
  std::function<void(const Progress&)> on_round;
  const DistributedRows& rows;
  // It may be null.
  SolverCheckpoint* checkpoint;

  // For work that may be cancelled at any moment.
  [[nodiscard]] backend::Watch cancellable() const { return {cancellation}; }
  // For the work of a round. With a checkpoint, cancelling waits for the round's end, when there is a state to save.
  [[nodiscard]] backend::Watch in_round() const { return checkpoint != nullptr ? backend::Watch{} : cancellable(); }

  // A solver calls these two after each round. If the first says that a checkpoint is due, the solver brings its
  // states up to date before the second, which saves them, or throws Cancelled, or reports the progress.
  [[nodiscard]] Interruption poll() const;
  void end_round(Interruption interruption, double fraction, double objective, double violation) const;
};

}  // namespace gramian::detail
