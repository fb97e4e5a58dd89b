#include "engines/iterative/descent/lasso_descent.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "common/transposed.hpp"
#include "engines/iterative/descent/entry.hpp"

namespace gramian::detail {
namespace {

// Each step goes this much further than the best for its column alone. On text that takes under half the sweeps.
constexpr double lasso_relaxation = 1.5;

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
    double w;
    // At the point that the model is about.
    double pull;
    // The mean of the column and its centred sum of squares, both weighted by the curvatures.
    double mean;
    double squares;
  };
  // Float32 will do for these, as they hold only what this step changes.
  struct Row {
    // The change in the row's dual, before the intercept's change is taken into account.
    float change;
    float curvature;
  };

  [[nodiscard]] std::span<const PackedEntry> column(Index term) const {
    return std::span(entries_).subspan(starts_[term], starts_[term + 1] - starts_[term]);
  }
  [[nodiscard]] double violation(double w, double pull) const;
  [[nodiscard]] std::vector<Coordinate> choose(std::span<const double> w, std::span<const double> pulls) const;
  double move(Coordinate& coordinate);

  RowState& state_;
  ElasticNet penalty_;
  std::vector<PackedEntry> entries_;
  std::vector<Index> starts_;
  std::vector<Row> rows_;
  // The intercept follows every step exactly, as if the columns were centred.
  double intercept_change_ = 0;
  double total_curvature_ = 0;
  std::mt19937_64 generator_;
};

LassoDescent::LassoDescent(RowState& rows, const SparseMatrix& phi)
    : state_(rows),
      penalty_(rows.problem.penalty),
      entries_(large_vector<PackedEntry>(phi.values.size())),
      rows_(phi.rows()),
      generator_(rows.terms.training.runtime.seed()) {
  starts_ = list_by_columns(backend::Matrix(phi), [&](Index place, std::int32_t row, double value) {
    entries_[place] = {row, static_cast<float>(value)};
  });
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

std::vector<LassoDescent::Coordinate> LassoDescent::choose(std::span<const double> w,
                                                           std::span<const double> pulls) const {
  std::vector<Coordinate> chosen;
  for (Index t = state_.intercepts; t < state_.size; ++t) {
    if (w[t] != 0 || violation(0, pulls[t]) > 0) chosen.push_back({t, w[t], pulls[t], 0, 0});
  }
  constexpr Index columns_in_a_task = 256;
  parallel_runs(state_.loops.threads(), std::ssize(chosen), columns_in_a_task, [&](Index first, Index count) {
    for (Coordinate& each : std::span(chosen).subspan(first, count)) {
      double sum = 0;
      double squares = 0;
      for (const auto [row, value] : column(each.term)) {
        const double weighted = static_cast<double>(rows_[row].curvature) * value;
        sum += weighted;
        squares += weighted * value;
      }
      each.mean = state_.intercepts > 0 ? sum / total_curvature_ : 0;
      each.squares = std::max(squares - (sum * each.mean), 1e-12 * squares);
    }
  });
  std::erase_if(chosen, [&](const Coordinate& each) { return each.squares + penalty_.ridge == 0; });
  return chosen;
}

// Returns the violation from before the move.
double LassoDescent::move(Coordinate& coordinate) {
  const std::span entries = column(coordinate.term);
  // Two sums, so that an addition need not wait for the one before.
  std::array<double, 2> sums{coordinate.pull, -intercept_change_ * coordinate.mean * total_curvature_};
  const auto part = [&](std::size_t e) { return entries[e].value * rows_[entries[e].place].change; };
  std::size_t e = 0;
  for (; e + 4 <= entries.size(); e += 4) {
    sums[0] += part(e) + part(e + 1);
    sums[1] += part(e + 2) + part(e + 3);
  }
  for (; e < entries.size(); ++e) sums[0] += part(e);
  const double pull = sums[0] + sums[1];
  const double before = violation(coordinate.w, pull);
  const double stiffness = coordinate.squares / lasso_relaxation;
  const double force = pull + (stiffness * coordinate.w);
  const double best = (force - penalty_.resisted(force)) / (stiffness + penalty_.ridge);
  const double change = best - std::exchange(coordinate.w, best);
  if (change == 0) return before;
  const auto factor = static_cast<float>(change);
  for (const auto [row, value] : entries) rows_[row].change -= factor * value * rows_[row].curvature;
  intercept_change_ -= change * coordinate.mean;
  return before;
}

std::vector<double> LassoDescent::find_step(std::span<const double> w, std::span<const double> pulls, double goal,
                                            Index sweeps) {
  const std::vector curvatures = state_.fetch(&backend::RowArrays::curvatures);
  total_curvature_ = 0;
  for (Index i = 0; i < std::ssize(rows_); ++i) {
    rows_[i] = {0, static_cast<float>(curvatures[i])};
    total_curvature_ += rows_[i].curvature;
  }
  std::vector<double> step(w.size());
  if (!(total_curvature_ > 0)) return step;
  intercept_change_ = state_.intercepts > 0 ? pulls[0] / total_curvature_ : 0;
  std::vector chosen = choose(w, pulls);
  for (Index sweep = 0; sweep < sweeps && !state_.limit(); ++sweep) {
    state_.terms.training.quiet().check();
    state_.count_pass();
    std::ranges::shuffle(chosen, generator_);
    double worst = 0;
    for (Coordinate& each : chosen) worst = std::max(worst, move(each));
    if (worst <= goal) break;
  }
  if (state_.intercepts > 0) step[0] = intercept_change_;
  for (const Coordinate& each : chosen) step[each.term] = each.w - w[each.term];
  return step;
}

// Halves a step until the objective falls. Near the end that fall is lost in rounding, and the whole step is right.
// A quadratic loss needs this too, since the descent works in float32.
double safe_length(RowState& rows, std::span<const double> w, std::span<const double> step, double objective) {
  rows.pass(Over::terms, RowStep::keep_step, step, {});
  double t = 1;
  const auto penalty = [&](Index e) { return rows.problem.penalty.at(w[e] + (t * step[e])); };
  for (int halvings = 0; halvings < 20; ++halvings, t /= 2) {
    const double reached = rows.run(RowStep::try_step, t).loss + rows.loops.sum(rows.intercepts, rows.size, penalty);
    if (reached <= objective * (1 + 1e-12)) break;
  }
  return t;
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
  for (Index last_halving = 0; rows.passes() - last_halving < patience;) {
    check.newton.differentiate();
    const std::optional<StopReason> stop = rows.limit();
    if (check.at_point(stop.has_value())) return StopReason::tolerance;
    if (stop) return stop;
    const double violation = descent.violation(w, check.newton.pulls());
    if (violation < halved_at / 2) std::tie(halved_at, last_halving) = std::pair(violation, rows.passes());
    // The gap follows the violation, so there is no need to go far below the one that would do.
    const double goal = violation * std::clamp(check.aim / check.latest().share / 2, 0.1, 0.5);
    const std::vector step = descent.find_step(w, check.newton.pulls(), goal, static_cast<Index>(patient_sweeps));
    // Data beyond the range of float32 are left to Newton's method.
    if (!std::isfinite(std::reduce(step.begin(), step.end()))) break;
    const double length = safe_length(rows, w, step, check.latest().objective);
    rows.loops.each(0, rows.size, [&](Index e) { w[e] += length * step[e]; });
  }
  return std::nullopt;
}

}  // namespace gramian::detail
