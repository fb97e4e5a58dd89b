#include "engines/iterative/descent/lasso_descent.hpp"

#include <algorithm>
#include <random>

#include "common/transposed.hpp"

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
    // The mean of the column and its centred sum of squares, both weighted by the curvatures.
    double mean;
    double squares;
  };
  struct Row {
    // The row's dual in the model, before the intercept's change is taken into account.
    double dual;
    double curvature;
  };

  [[nodiscard]] double violation(double w, double pull) const;
  std::vector<Coordinate> choose(std::span<const double> w, std::span<const double> pulls) const;
  double move(Coordinate& coordinate);

  RowState& state_;
  ElasticNet penalty_;
  SparseMatrix columns_;
  std::vector<Row> rows_;
  // The intercept follows every step exactly, as if the columns were centred.
  double intercept_change_ = 0;
  double total_curvature_ = 0;
  std::mt19937_64 generator_;
};

LassoDescent::LassoDescent(RowState& rows, const SparseMatrix& phi)
    : state_(rows),
      penalty_(rows.problem.penalty),
      columns_(transposed(backend::Matrix(phi))),
      rows_(phi.rows()),
      generator_(rows.terms.training.runtime.seed()) {}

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
    if (w[t] != 0 || violation(0, pulls[t]) > 0) chosen.push_back({t, w[t], 0, 0});
  }
  constexpr Index columns_in_a_task = 256;
  parallel_runs(state_.loops.threads(), std::ssize(chosen), columns_in_a_task, [&](Index first, Index count) {
    for (Coordinate& each : std::span(chosen).subspan(first, count)) {
      double sum = 0;
      double squares = 0;
      for (Index e = columns_.starts[each.term]; e < columns_.starts[each.term + 1]; ++e) {
        const double weighted = rows_[columns_.indices[e]].curvature * columns_.values[e];
        sum += weighted;
        squares += weighted * columns_.values[e];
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
  const auto [indices, values] = backend::Matrix(columns_).nonzeros(coordinate.term);
  double pull = -intercept_change_ * coordinate.mean * total_curvature_;
#pragma omp simd reduction(+ : pull)
  for (std::size_t e = 0; e < values.size(); ++e) pull += values[e] * rows_[indices[e]].dual;
  const double before = violation(coordinate.w, pull);
  const double stiffness = coordinate.squares / lasso_relaxation;
  const double force = pull + (stiffness * coordinate.w);
  const double best = (force - penalty_.resisted(force)) / (stiffness + penalty_.ridge);
  const double change = best - std::exchange(coordinate.w, best);
  if (change == 0) return before;
  for (std::size_t e = 0; e < values.size(); ++e) {
    Row& row = rows_[indices[e]];
    row.dual -= change * values[e] * row.curvature;
  }
  intercept_change_ -= change * coordinate.mean;
  return before;
}

std::vector<double> LassoDescent::find_step(std::span<const double> w, std::span<const double> pulls, double goal,
                                            Index sweeps) {
  const std::vector duals = state_.fetch(&backend::RowArrays::duals);
  const std::vector curvatures = state_.fetch(&backend::RowArrays::curvatures);
  total_curvature_ = 0;
  for (Index i = 0; i < std::ssize(rows_); ++i) {
    rows_[i] = {duals[i], curvatures[i]};
    total_curvature_ += curvatures[i];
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
double safe_length(RowState& rows, std::span<const double> w, std::span<const double> step, double objective) {
  if (rows.problem.loss.is_quadratic()) return 1;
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
    const double length = safe_length(rows, w, step, check.latest().objective);
    rows.loops.each(0, rows.size, [&](Index e) { w[e] += length * step[e]; });
  }
  return std::nullopt;
}

}  // namespace gramian::detail
