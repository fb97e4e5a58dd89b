#pragma once

#include <functional>
#include <optional>

#include "runtime/runtime.hpp"

namespace gramian::detail {

class SolverCheckpoint;

// What the ranks agree to do after a round.
struct Pulse {
  bool is_late = false;
  // The problems must be brought up to date, for the checkpoint.
  bool saves = false;
  bool stops = false;
};

// What the problems of a fit share.
struct DualSetting {
  Runtime& runtime;
  double tol;
  std::optional<double> max_seconds;
  std::optional<Index> max_iterations;
  const Stopwatch& clock;
  std::stop_token stop;
  // Hears of each round.
  std::function<void(const Progress&)> on_round;
  // The ranks that work on each problem together.
  Group group;
  SolverCheckpoint* checkpoint = nullptr;

  [[nodiscard]] backend::Watch quiet() const { return {stop}; }
  // For the work of a round. With a checkpoint a stop waits for the round's end, where there is a state to save.
  [[nodiscard]] backend::Watch in_round() const { return checkpoint != nullptr ? backend::Watch{} : quiet(); }
  [[nodiscard]] Pulse pulse() const;
  // Saves or stops, as the pulse says, or else reports.
  void end_round(Pulse pulse, double fraction, double objective, double violation) const;
};

}  // namespace gramian::detail
