#include "engines/dual/dual_setting.hpp"

#include "engines/dual/checkpoint.hpp"

namespace gramian::detail {

Pulse DualSetting::pulse() const {
  if (!max_seconds && checkpoint == nullptr) return {};
  const bool stops = checkpoint != nullptr && stop.stop_requested();
  const Pulse own{max_seconds && clock.seconds() >= *max_seconds,
                  stops || (checkpoint != nullptr && checkpoint->is_due()), stops};
  return group.fold(
      own, [](Pulse a, Pulse b) { return Pulse{a.is_late || b.is_late, a.saves || b.saves, a.stops || b.stops}; });
}

void DualSetting::end_round(Pulse pulse, double fraction, double objective, double violation) const {
  if (pulse.stops) throw Cancelled();  // solve_duals saves at every stop
  if (pulse.saves) checkpoint->save();
  in_round().check();
  if (on_round) on_round({"solving", fraction, objective, violation});
}

}  // namespace gramian::detail
