// The life of a problem: descend in float32, check in float64, and go on in float64 where that is needed.
#include "engines/dual/dual_solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "engines/dual/active_set.hpp"
#include "engines/dual/checkpoint.hpp"
#include "engines/dual/dealing.hpp"
#include "engines/dual/decomposition.hpp"
#include "engines/dual/interior_point/interior_point.hpp"
#include "engines/dual/kkt_check.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

using backend::Precision;
using Problems = std::vector<DualProblem*>;

// Each descent at a precision aims lower than the last, to leave room for the errors that the check finds.
constexpr std::array goals{0.9, 0.5, 0.25};

class Solver {
 public:
  Solver(const DualSetting& setting, const KernelRows& rows, HeldPoints& held, Index largest)
      : setting_(setting), rows_(rows), held_(held), memory_(rows.memory_for(largest)) {
    const double norm = std::ranges::max(rows.norms);
    if (!(rounding_.largest_value(norm, norm) < 1e150)) {
      fail("the kernel's values are too large, and would overflow; scale the features, or lower gamma or the degree");
    }
    first_precision_ = !rows.plan.entry && rounding_.suits_float32(norm) ? Precision::float32 : Precision::float64;
  }

  // How many of the first problems one batch has room for: at least one.
  Index wave_size(std::span<const Index> sizes) {
    const Index host_memory = backend::default_memory(available_memory());
    Index variables = sizes[0];
    Index largest = sizes[0];
    Index count = 1;
    for (; count < std::ssize(sizes); ++count) {
      variables += sizes[count];
      largest = std::max(largest, sizes[count]);
      const Index vectors = backend::bytes_for_a_variable * variables;
      const Index more = points(first_precision_).batch_bytes(count + 1, variables, largest);
      if (vectors > host_memory || (vectors / setting_.group.size()) + more > memory_) break;
    }
    return count;
  }

  void solve(std::span<DualProblem> problems) {
    Problems coarse;
    Problems fine;
    for (DualProblem& problem : problems) {
      const double box = std::max(std::ranges::max(problem.upper), -std::ranges::min(problem.lower));
      problem.needs_float64 |= first_precision_ == Precision::float64 || !Rounding::in_float32_range(box);
      (problem.needs_float64 ? fine : coarse).push_back(&problem);
    }
    for (DualProblem* problem : settle(coarse, Precision::float32)) {
      problem->gradient.clear();
      problem->needs_float64 = true;
      problem->stop = Stop::not_yet;
      fine.push_back(problem);
    }
    for (DualProblem* problem : settle(fine, Precision::float64)) {
      if (problem->stop == Stop::not_yet) problem->stop = Stop::rounding;
    }
    SumList sums;
    for (const DualProblem& problem : problems) sums.add(problem.held_out, problem);
    sums.run(points(held_.precision), setting_.quiet());
    for (auto problem = problems.begin(); SumList::Sum & sum : sums) (problem++)->held_out_sums = std::move(sum.sums);
  }

 private:
  backend::DualPoints& points(Precision precision) {
    if (std::exchange(held_.precision, precision) != precision || !held_.points) {
      held_.points.reset();
      held_.points = rows_.points(first_numbers(rows_.split.total()), precision, setting_.in_round(), memory_);
    }
    return *held_.points;
  }

  void find_gradients(Problems problems, Precision precision) {
    std::erase_if(problems, [](const DualProblem* problem) { return !problem->gradient.empty(); });
    SumList sums;
    for (const DualProblem* problem : problems) sums.add(problem->rows, *problem);
    sums.run(points(precision), setting_.quiet());
    for (auto next = problems.begin(); SumList::Sum & sum : sums) {
      DualProblem& problem = **next++;
      std::ranges::transform(sum.sums, problem.linear, sum.sums.begin(), std::plus{});
      problem.gradient = std::move(sum.sums);
      problem.travel = std::inner_product(sum.weights.begin(), sum.weights.end(), sum.weights.begin(), 0.0);
    }
  }

  [[nodiscard]] bool hulls_meet(const DualProblem& problem) const {
    if (problem.constraint != Constraint::hulls) return false;
    double square = 0;
    for (const Index row : problem.rows) square += rounding_.largest_value(rows_.norms[row], rows_.norms[row]);
    return problem.quadratic_term() <= std::pow(least_separation, 2) * square / static_cast<double>(problem.size());
  }

  // Returns the problems that this precision cannot settle.
  Problems settle(Problems open, Precision precision) {
    if (!open.empty()) find_gradients(open, precision);
    std::map<const DualProblem*, std::size_t> misses;
    Problems beyond;
    while (!open.empty()) {
      for (DualProblem* problem : open)
        problem->goal = goals[misses[problem]] * problem->allowed_violation(setting_.tol);
      setting_.clock.lap("set-up");
      descend(setting_, rows_, points(precision), precision, open);
      setting_.clock.lap(precision == Precision::float32 ? "descent in float32" : "descent in float64");
      const std::vector<GradientError> errors = check_violations(setting_, rows_, points(precision), precision, open);
      setting_.clock.lap("check");
      Problems again;
      for (Index k = 0; k < std::ssize(open); ++k) {
        DualProblem& problem = *open[k];
        if (!std::isfinite(problem.objective())) fail("the solution overflows; scale the features, or lower the cost");
        const double allowed = problem.allowed_violation(setting_.tol);
        if (problem.violation <= allowed && errors[k].floor <= allowed) problem.stop = Stop::converged;
        if (hulls_meet(problem)) problem.stop = Stop::hulls_meet;
        // As hulls draw near, what is allowed falls below the goal, and that is no miss.
        if (allowed > problem.goal) ++misses[&problem];
        const bool noisy = errors[k].observed > allowed / 4 || errors[k].floor > allowed;
        const bool spent = allowed > problem.goal ? noisy || misses[&problem] == goals.size()
                                                  : noisy && precision == Precision::float32;
        if (problem.stop == Stop::stalled || problem.stop == Stop::hulls_meet ||
            (problem.stop == Stop::not_yet && spent)) {
          beyond.push_back(&problem);
        } else if (problem.stop == Stop::not_yet) {
          again.push_back(&problem);
        }
      }
      open = std::move(again);
    }
    return beyond;
  }

  const DualSetting& setting_;
  const KernelRows& rows_;
  HeldPoints& held_;
  Index memory_;
  const Rounding& rounding_ = rows_.rounding;
  Precision first_precision_;
};

void require_room(const KernelRows& rows, Index variables) {
  const Index terms = rows.streams ? std::ssize(rows.kernel.centre) : 0;
  const Index own = ceil_div(variables, rows.split.group.size());
  const Index bytes = (backend::bytes_for_a_variable * own) + (4 * terms * terms * bytes_of<double>);
  if (bytes <= rows.memory()) return;
  const Index needed = bytes + rows.device.memory() - rows.memory();
  fail("a problem of {} needs {} bytes ({}) even with no cache, and {} may use {}; raise --memory",
       counted(variables, "variable"), needed, in_bytes(static_cast<double>(needed)), rows.device.name(),
       in_bytes(static_cast<double>(rows.device.memory())));
}

// Solves these problems of the list, as many at once as there is room for, and hands on each solution.
void solve_in_waves(DualSetting setting, const KernelRows& rows, const ProblemList& problems,
                    const std::vector<Index>& numbers, HeldPoints& held,
                    const std::function<void(Index, Solution)>& done) {
  const std::vector sizes = gather(problems.sizes, numbers);
  const Index count = std::ssize(numbers);
  Run wave;
  double shown = 0;
  setting.on_round = [&, tell = setting.on_round](Progress round) {
    const double ahead = static_cast<double>(wave.first) + (round.fraction * static_cast<double>(wave.size));
    round.fraction = shown = std::clamp(ahead / static_cast<double>(count), shown, 1.0);
    if (tell) tell(round);
  };
  std::optional<Solver> solver;
  if (!rows.streams) solver.emplace(setting, rows, held, std::ranges::max(problems.sizes));
  SolverCheckpoint* checkpoint = setting.checkpoint;
  for (; wave.first < count; wave.first += wave.size) {
    wave.size = solver ? setting.group.least(solver->wave_size(std::span(sizes).subspan(wave.first))) : 1;
    std::vector<DualProblem> posed;
    for (const Index k : wave.of(numbers)) {
      setting.in_round().check();
      posed.push_back(problems.make(k));
    }
    if (checkpoint != nullptr) checkpoint->open(wave.of(numbers), posed);
    try {
      setting.group.together([&] { solver ? solver->solve(posed) : solve_by_interior_point(setting, rows, posed[0]); });
    } catch (const Cancelled&) {
      if (checkpoint != nullptr) setting.group.together([&] { checkpoint->save(); });
      throw;
    }
    for (auto problem = posed.begin(); const Index k : wave.of(numbers)) {
      Solution solution = problems.read(k, *problem);
      if (checkpoint != nullptr) checkpoint->close(k, *problem, solution);
      done(k, std::move(solution));
      ++problem;
    }
    if (checkpoint != nullptr && (checkpoint->is_due() || wave.first + wave.size == count)) checkpoint->save();
  }
}

}  // namespace

void solve_duals(const DualSetting& setting, const KernelRows& rows, const ProblemList& problems, HeldPoints& held) {
  require_room(rows, std::ranges::max(problems.sizes));
  const Index count = std::ssize(problems.sizes);
  const Group& dealers = rows.dealers;
  // Ranks that work apart have no common moment at which to save.
  const int hands = setting.checkpoint != nullptr ? 1 : dealers.size();
  std::map<Index, Solution> ready;
  if (setting.checkpoint != nullptr) ready = setting.checkpoint->finished();
  Index used = 0;
  const auto use_ready = [&] {
    for (; const auto next = ready.extract(used); ++used) problems.use(used, next.mapped());
  };
  // Solutions wait for each other only within a stretch, which bounds their memory.
  const Index stretch = dealers.is_alone() ? count : Index{1024} * hands;
  for (Index first = 0; first < count; first += stretch) {
    const Run run{first, std::min(stretch, count - first)};
    std::vector<Index> own;
    for (Index k = first; const int owner : deal_problems(rows, run.of(problems.sizes), hands)) {
      if (owner == dealers.rank() && k >= used && !ready.contains(k)) own.push_back(k);
      ++k;
    }
    std::map<Index, Solution> solved;
    solve_in_waves(setting, rows, problems, own, held, [&](Index k, Solution solution) {
      (dealers.is_alone() ? ready : solved).emplace(k, std::move(solution));
      if (dealers.is_alone()) use_ready();
    });
    for (std::map<Index, Solution>& theirs : dealers.gather(solved)) ready.merge(theirs);
    use_ready();
  }
}

std::string describe_stop(Stop stop, double violation, double tol) {
  const std::string figures =
      fmt::format("KKT violation {:.3g} {} tol {:g}", violation, violation > tol ? ">" : "<=", tol);
  switch (stop) {
    case Stop::max_seconds: return "stopped by max-seconds: " + figures;
    case Stop::max_iterations:
      return "stopped by max-iterations: " + figures + "; raise it, scale the features, or lower the cost";
    case Stop::stalled: return "stalled, with no step left that float64 can take: " + figures;
    case Stop::rounding:
      return "stopped, as float64's rounding is as large as tol: " + figures + "; raise tol, or scale the features";
    default: return "converged: " + figures;
  }
}

}  // namespace gramian::detail
