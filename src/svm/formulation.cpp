// With βᵢ = yᵢαᵢ and row weights w, which sum to W:
//
//   kind         p        |β| up to   held
//   svc          −y       C·w         Σβ = 0
//   nu-svc       0        w           Σ|β| = νW/2 on each side
//   hard-margin  0        (none)      Σ|β| = 1 on each side
//   one-class    0        w           Σβ = νW
//   svr          ±ε − y   C·w         Σβ = 0, with a variable on each side for each row
//   nu-svr       −y       C·w         Σ|β| = CνW/2 on each side
#include "svm/formulation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gramian::detail {
namespace {

using PerSide = std::array<double, 2>;

PerSide sums_of(const DualProblem& problem) {
  PerSide sums{};
  for (Index i = 0; i < problem.size(); ++i) sums[problem.side(i)] += problem.beta[i];
  return sums;
}

// Moves the first variables that have room, those that are free before the rest, until each side has its sum.
void meet_sums(DualProblem& problem, PerSide wanted) {
  const PerSide sums = sums_of(problem);
  PerSide short_by{wanted[0] - sums[0], wanted[1] - sums[1]};
  for (const bool only_free : {true, false}) {
    for (Index i = 0; i < problem.size(); ++i) {
      double& beta = problem.beta[i];
      double& rest = short_by[problem.side(i)];
      if (only_free && (beta == problem.lower[i] || beta == problem.upper[i])) continue;
      if (std::abs(rest) <= 1e-14 * (problem.upper[i] - problem.lower[i])) continue;
      const double before = std::exchange(beta, std::clamp(beta + rest, problem.lower[i], problem.upper[i]));
      rest -= beta - before;
    }
  }
}

}  // namespace

void Examples::leave_out(std::span<const Index> fold_of, Index fold) {
  Index kept = 0;
  for (Index k = 0; k < std::ssize(rows); ++k) {
    std::tie(rows[kept], y[kept], weights[kept]) = std::tuple{rows[k], y[k], weights[k]};
    kept += fold_of[rows[kept]] != fold ? 1 : 0;
  }
  rows.resize(kept);
  y.resize(kept);
  weights.resize(kept);
}

DualProblem Formulation::pose(const Examples& examples) const {
  const Kind kind = settings.kind;
  const double cost = settings.cost * gain;
  DualProblem problem;
  const auto add = [&](Index row, double linear, double bound) {
    problem.rows.push_back(row);
    problem.linear.push_back(linear);
    problem.lower.push_back(std::min(bound, 0.0));
    problem.upper.push_back(std::max(bound, 0.0));
  };
  for (Index k = 0; k < std::ssize(examples.rows); ++k) {
    const Index row = examples.rows[k];
    const double y = examples.y[k];
    const double bound = cost * examples.weights[k];
    if (regresses(settings.kind)) {
      add(row, settings.epsilon - y, bound);
      add(row, -settings.epsilon - y, -bound);
    } else {
      add(row, kind == Kind::svc ? -y : 0, y * (kind == Kind::hard_margin ? 2 : bound));  // 2 is out of reach
    }
  }
  problem.beta.resize(problem.size());
  const double share = settings.nu * cost * std::accumulate(examples.weights.begin(), examples.weights.end(), 0.0);
  if (kind == Kind::one_class) {
    meet_sums(problem, {share, 0});
  } else if (kind == Kind::hard_margin) {
    problem.constraint = Constraint::hulls;
    meet_sums(problem, {-1, 1});
  } else if (kind != Kind::svc && kind != Kind::svr) {
    problem.constraint = Constraint::sides;
    meet_sums(problem, {-share / 2, share / 2});
  }
  return problem;
}

void Formulation::start_from(const RowCoefficients& earlier, DualProblem& problem) const {
  const PerSide wanted = sums_of(problem);
  for (Index i = 0, k = 0; i < problem.size(); ++i) {
    while (k < std::ssize(earlier.rows) && earlier.rows[k] < problem.rows[i]) ++k;
    const double value =
        k < std::ssize(earlier.rows) && earlier.rows[k] == problem.rows[i] ? gain * earlier.values[k] : 0;
    problem.beta[i] = (value > 0) == (problem.upper[i] > 0) ? value : 0;
  }
  // Where the sums are not 0, they give the scale that reading the answer took out.
  const PerSide sums = sums_of(problem);
  for (Index i = 0; i < problem.size(); ++i) {
    const int side = problem.side(i);
    const double scale = wanted[side] != 0 && sums[side] != 0 ? wanted[side] / sums[side] : 1;
    const double beta = scale * problem.beta[i];
    const double bound = problem.lower[i] + problem.upper[i];
    problem.beta[i] = std::abs(beta) > (1 - 1e-12) * std::abs(bound) ? bound : beta;
  }
  meet_sums(problem, wanted);
}

Solution Formulation::read(const DualProblem& problem) const {
  const Kind kind = settings.kind;
  const auto [below, above] = problem.levels();
  // These two put their margins at f = ±half_width, where the others have ±1.
  const bool rescaled = kind == Kind::nu_svc || kind == Kind::hard_margin;
  const double half_width = (above - below) / 2;
  const double scale = rescaled ? 1 / std::max(half_width, kind == Kind::nu_svc ? settings.tol / 1000 : 1e-300) : 1;
  const double middle = (below + above) / 2;
  const double square = scale * scale * problem.quadratic_term() / gain;

  Solution solution{problem.coefficients(), scale * (problem.plane_offset - middle), problem.plane};
  DualSummary& summary = solution.summary;
  for (double& value : solution.dual.values) value *= scale / gain;
  for (double& value : solution.plane) value *= scale;
  for (const double sum : problem.held_out_sums) solution.held_out.push_back(scale * (sum - middle));
  for (Index i = 0; i < problem.size(); ++i) {
    if (problem.beta[i] == problem.lower[i] + problem.upper[i]) ++summary.bounded_vectors;
    if (settings.probability) solution.fitted.push_back(scale * (problem.gradient[i] - problem.linear[i] - middle));
  }
  summary.objective = kind == Kind::hard_margin ? -square / 2 : scale * scale * problem.objective() / gain;
  summary.support_vectors = std::ssize(solution.dual.rows);
  summary.kkt_violation = problem.violation * (kind == Kind::hard_margin ? scale : 1);
  summary.iterations = problem.iterations;
  if (classifies(settings.kind) && square > 0) summary.margin = 1 / std::sqrt(square);
  if (kind == Kind::nu_svc) summary.cost = scale;
  if (kind == Kind::nu_svr) summary.epsilon = -half_width;
  solution.gap = scale * scale * problem.duality_gap() / gain;
  solution.stop = problem.stop;
  return solution;
}

}  // namespace gramian::detail
