#include "engines/dual/kkt_check.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/rows.hpp"
#include "engines/dual/active_set.hpp"

namespace gramian::detail {
namespace {

using backend::Precision;

// Recomputes the gradient of problem k at positions[k], and returns the largest change in each problem.
// Without points in float64 at hand, it makes those of the rows involved.
std::vector<double> recompute(const DualSetting& setting, const KernelRows& all, backend::DualPoints* exact_points,
                              std::span<DualProblem* const> problems, std::span<const std::vector<Index>> positions) {
  std::vector<Index> rows;
  std::vector<Index> point_of(all.split.total(), -1);
  const auto point = [&](Index row) {
    if (exact_points != nullptr) return row;
    if (point_of[row] < 0) {
      point_of[row] = std::ssize(rows);
      rows.push_back(row);
    }
    return point_of[row];
  };
  SumList sums;
  for (Index k = 0; k < std::ssize(problems); ++k) {
    const DualProblem& problem = *problems[k];
    SumList::Sum& sum = sums.add();
    for (const Index i : positions[k]) sum.targets.push_back(point(problem.rows[i]));
    for (Index i = 0; i < problem.size() && !positions[k].empty(); ++i) {
      if (problem.beta[i] == 0) continue;
      sum.sources.push_back(point(problem.rows[i]));
      sum.weights.push_back(problem.beta[i]);
    }
  }
  const auto own =
      exact_points != nullptr ? nullptr : all.points(rows, Precision::float64, setting.quiet(), all.memory() / 2);
  sums.run(own ? *own : *exact_points, setting.quiet());

  std::vector<double> changes;
  for (const SumList::Sum& sum : sums) {
    const Index k = std::ssize(changes);
    double& change = changes.emplace_back(0);
    for (Index t = 0; t < std::ssize(sum.sums); ++t) {
      const Index i = positions[k][t];
      const double exact = sum.sums[t] + problems[k]->linear[i];
      change = std::max(change, std::abs(exact - std::exchange(problems[k]->gradient[i], exact)));
    }
  }
  return changes;
}

// The positions not yet checked that an error of `band` could make a worst violator.
std::vector<Index> find_suspects(const DualProblem& problem, double band, const std::vector<bool>& checked) {
  const backend::Sides sides = problem.sides();
  std::vector<Index> suspects;
  for (Index i = 0; i < problem.size(); ++i) {
    const backend::Variable v = problem[i];
    const backend::Extremes ends = sides.of(v);
    const bool near =
        (v.can_rise() && v.gradient <= ends.rising + band) || (v.can_fall() && v.gradient >= ends.falling - band);
    if (near && !checked[i]) suspects.push_back(i);
  }
  return suspects;
}

}  // namespace

std::vector<GradientError> check_violations(const DualSetting& setting, const KernelRows& rows,
                                            backend::DualPoints& points, Precision precision,
                                            std::span<DualProblem* const> problems) {
  const Index count = std::ssize(problems);
  std::vector<GradientError> errors(count);
  std::vector<double> estimates(count);
  std::vector<std::vector<bool>> checked;
  for (Index k = 0; k < count; ++k) {
    const DualProblem& problem = *problems[k];
    double reach = 0;
    for (const Index row : problem.rows) reach = std::max(reach, rows.norms[row]);
    const double error = rows.rounding.sum_error(problem.rows, problem.beta, rows.norms, reach);
    estimates[k] = Rounding::roundoff(precision) * error;
    errors[k].floor = Rounding::roundoff(Precision::float64) * error;
    checked.emplace_back(problem.size());
  }

  // The estimate is tested as it is used: errors that come near it widen the band. A pass takes in a little more than
  // its band, since recomputing moves the worst violators too.
  while (true) {
    std::vector<std::vector<Index>> suspects(count);
    for (Index k = 0; k < count; ++k) {
      const double band = std::max(estimates[k], 2 * errors[k].observed);
      if (find_suspects(*problems[k], band, checked[k]).empty()) continue;
      suspects[k] = find_suspects(*problems[k], 1.25 * band, checked[k]);
      for (const Index i : suspects[k]) checked[k][i] = true;
    }
    if (std::ranges::all_of(suspects, &std::vector<Index>::empty)) break;
    const std::vector<double> changes =
        recompute(setting, rows, precision == Precision::float64 ? &points : nullptr, problems, suspects);
    for (Index k = 0; k < count; ++k) errors[k].observed = std::max(errors[k].observed, changes[k]);
  }
  for (DualProblem* problem : problems) problem->violation = problem->sides().violation();
  return errors;
}

}  // namespace gramian::detail
