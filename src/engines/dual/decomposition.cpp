#include "engines/dual/decomposition.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/rows.hpp"
#include "engines/dual/active_set.hpp"

namespace gramian::detail {
namespace {

// A problem with sleepers wakes them once at this many times its goal, so as not to polish the wrong problem.
constexpr double early_waking = 10;

// Far more steps than a well-scaled problem takes. It is there so that every fit ends.
Index iteration_limit(const DualProblem& problem) { return std::max<Index>(100'000'000, 1000 * problem.size()); }

class Descent {
 public:
  Descent(const DualSetting& setting, const KernelRows& rows, backend::DualPoints& points, backend::Precision precision,
          std::span<DualProblem* const> problems)
      : setting_(setting), points_(points) {
    for (DualProblem* problem : problems) {
      double norm = 0;
      for (const Index row : problem->rows) norm += rows.norms[row] / static_cast<double>(problem->size());
      entries_.push_back({ActiveSet(*problem), Rounding::roundoff(precision) * rows.rounding.value_error(norm, norm)});
      objective_ += problem->objective();
      total_size_ += static_cast<double>(problem->size());
    }
  }

  void run() {
    std::vector<Entry*> open;
    open.reserve(entries_.size());
    for (Entry& entry : entries_) open.push_back(&entry);
    while (!open.empty()) {
      for (std::vector<Entry*> live = open; !live.empty();) {
        live = run_batch(live);
        for (Entry* entry : live) entry->active.shrink();
      }
      SumList sums;
      for (Entry* entry : open) entry->active.request_catch_up(sums);
      sums.run(points_, setting_.quiet());
      std::erase_if(open, [](Entry* entry) {
        entry->woken = entry->woken || entry->active.has_sleepers();
        entry->active.wake();
        return entry->is_done(entry->active.problem().sides().violation());
      });
    }
  }

 private:
  struct Entry {
    ActiveSet active;
    // The typical error of a kernel value.
    double value_error;
    bool woken = false;
    double worst_violation = 0;
    double progress = 0;

    [[nodiscard]] double goal() const {
      return active.problem().goal * (active.has_sleepers() && !woken ? early_waking : 1);
    }
    // Below the gradient's own error, further steps would only chase rounding.
    [[nodiscard]] bool is_done(double violation) const {
      const DualProblem& problem = active.problem();
      const double noise = value_error * std::sqrt(problem.travel) / 16;
      return problem.stop != Stop::not_yet || violation <= std::max(goal(), noise);
    }
  };

  // Runs rounds until every problem is done, or it pays to start again without the idle variables.
  // Returns the problems that are not done.
  std::vector<Entry*> run_batch(const std::vector<Entry*>& entries) {
    std::vector<backend::Variables> problems;
    Index largest = 0;
    for (Entry* entry : entries) {
      problems.push_back(entry->active.variables(entry->goal()));
      largest = std::max(largest, entry->active.size());
    }
    const auto batch = points_.start(problems, points_.working_set_size(largest), setting_.in_round());

    std::vector<Index> live = first_numbers(std::ssize(entries));
    double wasted = 0;  // kernel values spent on idle variables
    for (bool restart = false; !live.empty() && !restart;) {
      batch->select(live);
      const std::span<const backend::RoundReport> reports = batch->solve_blocks();
      batch->update_gradient();

      const Pulse pulse = setting_.pulse();
      std::vector<Index> still_live;
      double variables = 0;
      double idle = 0;
      double violation = 0;
      for (Index k = 0; k < std::ssize(live); ++k) {
        Entry& entry = *entries[live[k]];
        violation = std::max(violation, reports[k].violation);
        objective_ -= reports[k].fall;
        if (!record(entry, reports[k], pulse.is_late)) continue;
        still_live.push_back(live[k]);
        variables += static_cast<double>(entry.active.size());
        idle += static_cast<double>(reports[k].idle);
        wasted += static_cast<double>(reports[k].idle * reports[k].moved);
      }
      live = std::move(still_live);
      restart = idle >= 0.25 * variables && wasted >= batch->restart_cost() * variables;
      if (pulse.saves) {
        batch->store();
        for (Entry* entry : entries) entry->active.unpack();
      }
      setting_.end_round(pulse, progress_ / total_size_, objective_, violation);
    }
    batch->store();
    for (Entry* entry : entries) entry->active.unpack();
    return gather(entries, live);
  }

  // Returns whether the problem needs another round.
  bool record(Entry& entry, const backend::RoundReport& report, bool is_late) {
    DualProblem& problem = entry.active.problem();
    problem.iterations += report.iterations;
    problem.travel += report.travel;
    // The violation falls about geometrically.
    const double worst = entry.worst_violation = std::max(entry.worst_violation, report.violation);
    const double progress = std::log(worst / std::max(report.violation, problem.goal)) / std::log(worst / problem.goal);
    if (progress > entry.progress && progress <= 1) {
      progress_ += (progress - std::exchange(entry.progress, progress)) * static_cast<double>(problem.size());
    }
    if (entry.is_done(report.violation)) return false;
    if (report.moved == 0) problem.stop = Stop::stalled;
    if (problem.iterations >= setting_.max_iterations.value_or(iteration_limit(problem)))
      problem.stop = Stop::max_iterations;
    if (is_late) problem.stop = Stop::max_seconds;
    return problem.stop == Stop::not_yet;
  }

  const DualSetting& setting_;
  backend::DualPoints& points_;
  std::vector<Entry> entries_;
  double total_size_ = 0;
  double progress_ = 0;
  double objective_ = 0;
};

}  // namespace

void descend(const DualSetting& setting, const KernelRows& rows, backend::DualPoints& points,
             backend::Precision precision, std::span<DualProblem* const> problems) {
  Descent(setting, rows, points, precision, problems).run();
}

}  // namespace gramian::detail
