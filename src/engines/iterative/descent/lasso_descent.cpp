#include "engines/iterative/descent/lasso_descent.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "common/first_touch.hpp"
#include "common/transposed.hpp"
#include "engines/iterative/descent/entry.hpp"
#include "engines/iterative/safe_step.hpp"

namespace gramian::detail {
namespace {

// Each step goes this much further than the best for its column alone. On text that takes under half the sweeps.
constexpr double lasso_relaxation = 1.5;
// A log-loss has almost no curvature at a row far from the boundary, so its quadratic model would send a rare column
// far past the optimum. In one step, a column may move the scores of its rows by only this much, as a root mean square.
// Values from 2 to 4 did about equally well on text. A coefficient that is already large may change by half.
constexpr double trusted_score_change = 3;
// Under a weak penalty the objective can fall steadily while the worst violation stands still. A fall by this share
// counts as progress too. It is a judgement.
constexpr double useful_fall = 1e-4;
// So many of a column's entries are fetched before their turn. That halves the time of a sweep on text.
constexpr Index entries_ahead = 64;
// Coming to a column takes about as long as this many of its entries do.
constexpr Index cost_of_a_visit = 20;
// After a sweep, few columns have a violation over this share of the goal: as a rule, those that are nearly copies of
// each other. They get extra sweeps, which halves the time under a weak lasso.
constexpr double worst_share = 0.2;
// The extra sweeps end once they have cost this share of a whole one.
constexpr double work_for_the_worst = 0.5;

class LassoDescent {
 public:
  // It keeps its own copy of Φ, whose first column is the constant if there is an intercept.
  LassoDescent(RowState& rows, const SparseMatrix& phi);

  // The largest amount by which a pull differs from what the penalty gives back.
  [[nodiscard]] double violation(std::span<const double> w, std::span<const double> pulls) const;
  // Minimises the model about w, at which the rows were last differentiated, until the violation is about `goal` or
  // `sweeps` have been made. It returns the change in w.
  std::vector<double> find_step(std::span<const double> w, std::span<const double> pulls, double goal, Index sweeps);

 private:
  struct Coordinate {
    Index term;
    // Where its entries begin and end.
    Index begin;
    Index end;
    double w;
    // At the point that the model is about.
    double pull;
    // The mean of the column and its centred sum of squares, both weighted by the curvatures.
    double mean;
    double squares;
    // The range of w in which the model is trusted.
    double least = -HUGE_VAL;
    double greatest = HUGE_VAL;
    // As `move` last returned it.
    double violation = 0;
  };

  [[nodiscard]] double violation(double w, double pull) const;
  void choose(std::span<const double> w, std::span<const double> pulls);
  void fetch_early(const Coordinate& coordinate) const;
  double move(Coordinate& coordinate);
  double sweep(std::span<Coordinate> coordinates);
  void sweep_the_worst(std::span<Coordinate> all, double goal);

  RowState& state_;
  ElasticNet penalty_;
  std::vector<PackedEntry> entries_;
  std::vector<Index> starts_;
  std::vector<Coordinate> chosen_;
  std::vector<float> curvatures_;
  // Each entry times its row's curvature. A sweep then reads only one array at random, which stays in the cache.
  std::vector<float> weighted_;
  // The change in each row's dual, before the intercept's change is taken into account. Float32 will do, as this is
  // only what one step changes.
  std::vector<float> changes_;
  // The intercept follows every step exactly, as if the columns were centred.
  double intercept_change_ = 0;
  double total_curvature_ = 0;
  std::mt19937_64 generator_;
};

LassoDescent::LassoDescent(RowState& rows, const SparseMatrix& phi)
    : state_(rows),
      penalty_(rows.problem.penalty),
      entries_(touched_vector<PackedEntry>(rows.loops.threads(), phi.values.size())),
      weighted_(touched_vector<float>(rows.loops.threads(), phi.values.size())),
      changes_(phi.rows()),
      generator_(rows.terms.training.runtime.seed()) {
  starts_ = list_by_columns(
      backend::Matrix(phi), rows.loops.threads(),
      [&](Index place, std::int32_t row, double value) { entries_[place] = {row, static_cast<float>(value)}; });
}

double LassoDescent::violation(double w, double pull) const {
  const double rest = pull - (penalty_.ridge * w);
  return std::abs(rest - (w == 0 ? penalty_.resisted(rest) : std::copysign(penalty_.lasso, w)));
}

double LassoDescent::violation(std::span<const double> w, std::span<const double> pulls) const {
  double worst = 0;
  for (Index t = state_.intercepts; t < state_.size; ++t) worst = std::max(worst, violation(w[t], pulls[t]));
  return worst;
}

void LassoDescent::choose(std::span<const double> w, std::span<const double> pulls) {
  chosen_.clear();
  for (Index t = state_.intercepts; t < state_.size; ++t) {
    if (w[t] != 0 || violation(0, pulls[t]) > 0)
      chosen_.push_back({t, starts_[t], starts_[t + 1], w[t], pulls[t], 0, 0});
  }
  constexpr Index columns_in_a_task = 256;
  parallel_runs(state_.loops.threads(), std::ssize(chosen_), columns_in_a_task, [&](Index first, Index count) {
    for (Coordinate& each : std::span(chosen_).subspan(first, count)) {
      double sum = 0;
      double squares = 0;
      double plain_squares = 0;
      for (Index e = each.begin; e < each.end; ++e) {
        const auto [row, value] = entries_[e];
        const double weighted = weighted_[e] = curvatures_[row] * value;
        sum += weighted;
        squares += weighted * value;
        plain_squares += double{value} * value;
      }
      each.mean = state_.intercepts > 0 ? sum / total_curvature_ : 0;
      each.squares = std::max(squares - (sum * each.mean), 1e-12 * squares);
      if (!state_.problem.is_log_loss() || plain_squares == 0) continue;
      const double typical_value = std::sqrt(plain_squares / static_cast<double>(each.end - each.begin));
      const double radius = std::max(trusted_score_change / typical_value, std::abs(each.w) / 2);
      each.least = each.w - radius;
      each.greatest = each.w + radius;
    }
  });
  std::erase_if(chosen_, [&](const Coordinate& each) { return each.squares + penalty_.ridge == 0; });
}

// The columns come in no order, and most are too short for the processor to notice that they are read from end to end.
void LassoDescent::fetch_early(const Coordinate& coordinate) const {
  for (Index e = coordinate.begin; e < std::min(coordinate.end, coordinate.begin + entries_ahead); e += 8) {
    __builtin_prefetch(&entries_[e]);
    __builtin_prefetch(&weighted_[e]);
  }
}

// Returns the violation from before the move, or 0 if the coordinate stayed where it was.
double LassoDescent::move(Coordinate& coordinate) {
  // Two sums, so that an addition need not wait for the one before.
  std::array<double, 2> sums{coordinate.pull, -intercept_change_ * coordinate.mean * total_curvature_};
  const auto part = [&](Index e) { return entries_[e].value * changes_[entries_[e].place]; };
  const Index end = coordinate.end;
  Index e = coordinate.begin;
  for (; e + 8 <= end; e += 8) {
    __builtin_prefetch(&entries_[std::min(e + (2 * entries_ahead), end - 1)]);
    __builtin_prefetch(&weighted_[e]);
    sums[0] += (part(e) + part(e + 1)) + (part(e + 2) + part(e + 3));
    sums[1] += (part(e + 4) + part(e + 5)) + (part(e + 6) + part(e + 7));
  }
  for (; e < end; ++e) sums[0] += part(e);
  const double pull = sums[0] + sums[1];
  const double before = violation(coordinate.w, pull);
  const double stiffness = coordinate.squares / lasso_relaxation;
  const double force = pull + (stiffness * coordinate.w);
  const double best = std::clamp((force - penalty_.resisted(force)) / (stiffness + penalty_.ridge), coordinate.least,
                                 coordinate.greatest);
  const double change = best - std::exchange(coordinate.w, best);
  if (change == 0) return 0;
  const auto factor = static_cast<float>(change);
  for (e = coordinate.begin; e < end; ++e) changes_[entries_[e].place] -= factor * weighted_[e];
  intercept_change_ -= change * coordinate.mean;
  return before;
}

// Returns the worst violation that it met.
double LassoDescent::sweep(std::span<Coordinate> coordinates) {
  std::ranges::shuffle(coordinates, generator_);
  double worst = 0;
  for (std::size_t k = 0; k < coordinates.size(); ++k) {
    if (k + 2 < coordinates.size()) fetch_early(coordinates[k + 2]);
    coordinates[k].violation = move(coordinates[k]);
    worst = std::max(worst, coordinates[k].violation);
  }
  return worst;
}

void LassoDescent::sweep_the_worst(std::span<Coordinate> all, double goal) {
  const auto cost_of = [](std::span<const Coordinate> some) {
    Index cost = 0;
    for (const Coordinate& each : some) cost += each.end - each.begin + cost_of_a_visit;
    return static_cast<double>(cost);
  };
  const auto is_bad = [&](const Coordinate& each) { return each.violation > worst_share * goal; };
  const std::span worst(all.begin(), std::ranges::partition(all, is_bad).begin());
  const double cost = cost_of(worst);
  // They aim below the goal, so that the next whole sweep can pass it.
  for (double room = work_for_the_worst * cost_of(all); room > 0 && sweep(worst) > goal / 2;) room -= cost;
}

std::vector<double> LassoDescent::find_step(std::span<const double> w, std::span<const double> pulls, double goal,
                                            Index sweeps) {
  const std::vector curvatures = state_.fetch(&backend::RowArrays::curvatures);
  curvatures_.assign(curvatures.begin(), curvatures.end());
  total_curvature_ = std::accumulate(curvatures_.begin(), curvatures_.end(), 0.0);
  std::ranges::fill(changes_, 0);
  std::vector<double> step(w.size());
  if (!(total_curvature_ > 0)) return step;
  intercept_change_ = state_.intercepts > 0 ? pulls[0] / total_curvature_ : 0;
  choose(w, pulls);
  for (Index done = 0; done < sweeps && !state_.limit(); ++done) {
    state_.terms.training.quiet().check();
    state_.count_pass();
    if (sweep(chosen_) <= goal) break;
    sweep_the_worst(chosen_, goal);
  }
  if (state_.intercepts > 0) step[0] = intercept_change_;
  for (const Coordinate& each : chosen_) step[each.term] = each.w - w[each.term];
  return step;
}

}  // namespace

std::optional<StopReason> descend_by_columns(ConvergenceCheck& check) {
  RowState& rows = check.rows;
  const std::span w = check.newton.w;
  SparseMatrix room;
  LassoDescent descent(rows, rows.terms.as_sparse(room));
  room = {};
  // A sweep reads about as many columns as there are rows at most, so on wide data it costs far less than a pass.
  const Index widening = std::clamp<Index>(rows.terms.count() / rows.terms.all_rows(), 1, 20);
  const Index patience = 3 * static_cast<Index>(patient_sweeps) * widening;
  double halved_at = HUGE_VAL;
  double fell_to = HUGE_VAL;
  check.newton.differentiate();
  for (Index last_gain = 0; rows.passes() - last_gain < patience;) {
    const std::optional<StopReason> stop = rows.limit();
    if (check.at_point(stop.has_value())) return StopReason::tolerance;
    if (stop) return stop;
    const double violation = descent.violation(w, check.newton.pulls());
    if (violation < halved_at / 2) std::tie(halved_at, last_gain) = std::pair(violation, rows.passes());
    if (const double objective = check.latest().objective; objective < fell_to * (1 - useful_fall))
      std::tie(fell_to, last_gain) = std::pair(objective, rows.passes());
    // The gap follows the violation, so there is no need to go far below the one that would do.
    const double goal = violation * std::clamp(check.aim / check.latest().share / 2, 0.2, 0.5);
    const std::vector step = descent.find_step(w, check.newton.pulls(), goal, static_cast<Index>(patient_sweeps));
    // Data beyond the range of float32 are left to Newton's method.
    if (!std::isfinite(std::reduce(step.begin(), step.end())) || !take_safe_step(check, step)) break;
  }
  return std::nullopt;
}

}  // namespace gramian::detail
