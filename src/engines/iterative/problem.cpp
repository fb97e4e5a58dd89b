#include "engines/iterative/problem.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace gramian::detail {

std::optional<StopReason> IterativeRule::limit(const Training& training, Index passes) const {
  if (max_passes && passes >= *max_passes) return StopReason::max_iterations;
  if (max_seconds && training.split.any(training.clock.seconds() > *max_seconds)) return StopReason::max_seconds;
  return std::nullopt;
}

// The gap falls by about the same factor in each pass.
void IterativeRule::report(const Training& training, double share) const {
  const double fraction = share < 1 ? std::min(std::log(share) / std::log(gap / 2), 1.0) : 0;
  const backend::Watch watch = watch_stage(training.control, "iterating");
  watch.check();
  if (watch.on_fraction) watch.on_fraction(fraction);
}

double share_of_optimum(double gap, double objective) {
  return gap <= 0 ? 0 : gap < objective ? gap / (objective - gap) : HUGE_VAL;
}

std::string describe_iterative_stop(StopReason stop, std::string_view measure, double reached, double goal) {
  const std::string figures = fmt::format("{} {:.3g}, for a goal of {:g}", measure, reached, goal);
  switch (stop) {
    case StopReason::max_seconds: return "stopped by `max_seconds`: " + figures;
    case StopReason::max_iterations: return "stopped by `max_iterations`: " + figures;
    case StopReason::stalled: return fmt::format("stalled: {}; use `scale`, or a stronger penalty", figures);
    case StopReason::separable:
      return "the classes are separable, wholly or in part, so there is no finite answer: these coefficients would "
             "grow "
             "for ever; use `ridge`";
    default:
      return fmt::format("stopped, as float64's rounding allows no better: {}; raise that goal, or use `scale`",
                         figures);
  }
}

}  // namespace gramian::detail
