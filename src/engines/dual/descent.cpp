#include "engines/dual/descent.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/rows.hpp"
#include "engines/dual/active_set.hpp"

namespace gramian::detail {
namespace {

// Unshrink once when the violation is within this factor of the goal, since a variable may have been shrunk wrongly.
// LIBSVM uses the same factor.
constexpr double unshrink_factor = 10;
// Shrink only when at least this share of the variables can go. It is a judgement that keeps restarts few.
constexpr double least_shrinkable_share = 0.25;
// A descent stops at this share of the gradient's estimated rounding error. It is a judgement: the estimate is on the
// safe side, and the KKT check afterwards decides whether stopping was right.
constexpr double noise_share = 1.0 / 16;

class Descent {
 public:
  Descent(const SolverControl& control, TrainingKernel& kernel, backend::Precision precision,
          std::span<DualState* const> states)
      : control_(control), points_(kernel.all_points(precision, control.in_round())) {
    for (DualState* state : states) {
      double norm = 0;
      for (const Index row : state->problem.rows) norm += kernel.norms[row] / static_cast<double>(state->size());
      entries_.push_back({ActiveSet(*state), Rounding::roundoff(precision) * kernel.rounding.value_error(norm, norm)});
      objective_ += state->objective();
      total_size_ += static_cast<double>(state->size());
    }
  }

  void run() {
    std::vector<Entry*> open;
    open.reserve(entries_.size());
    for (Entry& entry : entries_) open.push_back(&entry);
    while (!open.empty()) {
      for (std::vector<Entry*> live = open; !live.empty();) {
        live = run_until_shrink(live);
        for (Entry* entry : live) entry->active.shrink();
      }
      backend::SumList sums;
      for (Entry* entry : open) entry->active.request_reconstruction(sums);
      sums.run(points_, control_.cancellable());
      std::erase_if(open, [](Entry* entry) {
        entry->was_unshrunk = entry->was_unshrunk || entry->active.is_shrunk();
        entry->active.unshrink();
        return entry->is_done(entry->active.state().sides().violation());
      });
    }
  }

 private:
  // One problem of the batch.
  struct Entry {
    ActiveSet active;
    // The typical rounding error of one kernel value.
    double value_error;
    bool was_unshrunk = false;
    ViolationProgress progress = {};

    [[nodiscard]] double goal() const {
      return active.state().descent.goal * (active.is_shrunk() && !was_unshrunk ? unshrink_factor : 1);
    }
    // The steps' errors add up in the gradient like a random walk. Below their sum, more steps would chase rounding.
    [[nodiscard]] bool is_done(double violation) const {
      const DualState& state = active.state();
      const double noise = noise_share * value_error * std::sqrt(state.descent.squared_steps);
      return state.outcome.stop || violation <= std::max(goal(), noise);
    }
  };

  // Runs rounds until every problem is done, or until it pays to shrink and start a new batch.
  // Returns the problems that are not done.
  std::vector<Entry*> run_until_shrink(const std::vector<Entry*>& entries) {
    std::vector<backend::Variables> problems;
    Index largest = 0;
    for (Entry* entry : entries) {
      problems.push_back(entry->active.variables(entry->goal()));
      largest = std::max(largest, entry->active.size());
    }
    const auto batch = points_.start(problems, points_.working_set_size(largest), control_.in_round());
    const auto store = [&] {
      batch->store();
      for (Entry* entry : entries) entry->active.unpack();
    };

    std::vector<Index> live = first_numbers(std::ssize(entries));
    double wasted = 0;  // the kernel values spent so far on shrinkable variables
    for (bool restart = false; !live.empty() && !restart;) {
      batch->select(live);
      const std::span<const backend::RoundReport> reports = batch->solve_blocks();
      batch->update_gradient();

      const Interruption interruption = control_.poll();
      std::vector<Index> still_live;
      double variables = 0;
      double shrinkable = 0;
      double violation = 0;
      for (Index k = 0; k < std::ssize(live); ++k) {
        Entry& entry = *entries[live[k]];
        violation = std::max(violation, reports[k].violation);
        objective_ -= reports[k].decrease;
        if (!record(entry, reports[k], interruption)) continue;
        still_live.push_back(live[k]);
        variables += static_cast<double>(entry.active.size());
        shrinkable += static_cast<double>(reports[k].shrinkable);
        wasted += static_cast<double>(reports[k].shrinkable * reports[k].moved);
      }
      live = std::move(still_live);
      restart = shrinkable >= least_shrinkable_share * variables && wasted >= batch->restart_cost() * variables;
      if (interruption.checkpoint_due) store();
      control_.end_round(interruption, progress_ / total_size_, objective_, violation);
    }
    store();
    return gather(entries, live);
  }

  // Takes note of a round, and returns whether the problem needs another.
  bool record(Entry& entry, const backend::RoundReport& report, Interruption interruption) {
    DualState& state = entry.active.state();
    Outcome& outcome = state.outcome;
    outcome.iterations += report.iterations;
    state.descent.squared_steps += report.squared_steps;
    const double before = entry.progress.value();
    const double after = entry.progress.advance(report.violation, state.descent.goal);
    progress_ += (after - before) * static_cast<double>(state.size());

    if (entry.is_done(report.violation)) return false;
    if (report.moved == 0) outcome.stop = StopReason::stalled;
    if (const auto limit = limit_reached(control_.rule, state, interruption)) outcome.stop = limit;
    return !outcome.stop;
  }

  const SolverControl& control_;
  backend::DualPoints& points_;
  std::vector<Entry> entries_;
  double total_size_ = 0;
  double progress_ = 0;
  double objective_ = 0;
};

}  // namespace

// This is ten times LIBSVM's limit, and far more steps than a well-scaled problem takes. It makes every fit end.
Index iteration_limit(const DualState& state) { return std::max<Index>(100'000'000, 1000 * state.size()); }

std::optional<StopReason> limit_reached(const StoppingRule& rule, const DualState& state, Interruption interruption) {
  if (interruption.out_of_time) return StopReason::max_seconds;
  if (state.outcome.iterations < rule.max_iterations.value_or(iteration_limit(state))) return std::nullopt;
  return StopReason::max_iterations;
}

double ViolationProgress::advance(double violation, double goal) {
  worst_ = std::max(worst_, violation);
  const double reached = std::log(worst_ / std::max(violation, goal)) / std::log(worst_ / goal);
  if (reached > progress_ && reached <= 1) progress_ = reached;
  return progress_;
}

void descend(const SolverControl& control, TrainingKernel& kernel, backend::Precision precision,
             std::span<DualState* const> states) {
  Descent(control, kernel, precision, states).run();
}

}  // namespace gramian::detail
