#include "engines/dual/solver_control.hpp"

#include "engines/dual/checkpoint.hpp"

namespace gramian::detail {

Interruption SolverControl::poll() const {
  if (!rule.max_seconds && checkpoint == nullptr) return {};
  const bool cancelled = checkpoint != nullptr && cancellation.stop_requested();
  return rows.agree({.out_of_time = rule.max_seconds && clock.seconds() >= *rule.max_seconds,
                     .checkpoint_due = cancelled || (checkpoint != nullptr && checkpoint->is_due()),
                     .cancelled = cancelled});
}

void SolverControl::end_round(Interruption interruption, double fraction, double objective, double violation) const {
  if (interruption.cancelled) throw Cancelled();  // DualSolver catches it, and saves the checkpoint
  if (interruption.checkpoint_due) checkpoint->try_to_save();
  in_round().check();
  if (on_round) on_round({"solving", fraction, objective, violation});
}

}  // namespace gramian::detail
