#include "linear/regression.hpp"

#include <algorithm>
#include <cmath>

#include "engines/gram/refinement.hpp"
#include "linear/linear_model.hpp"
#include "linear/student.hpp"

namespace gramian::detail {
namespace {

// `spreads` are the standard errors at a deviation of 1, the intercept's first.
void add_estimates(const Model& model, std::span<const double> spreads, std::span<const Index> dependent_terms,
                   LeastSquaresSummary& summary) {
  const double freedom = summary.degrees_of_freedom;
  const double reach = two_sided_quantile(0.95, freedom);
  for (Index k = 0; k < model.outputs(); ++k) {
    TargetSummary& target = summary.targets[k];
    const auto estimate = [&](double value, double spread) -> Estimate {
      const double error = target.residual_deviation * spread;
      return {value,
              error,
              value / error,
              two_sided_p(value / error, freedom),
              value - (reach * error),
              value + (reach * error)};
    };
    if (summary.has_intercept) target.intercept = estimate(model.intercept(k), spreads[0]);
    for (Index t = 0; t < std::ssize(model.terms()); ++t)
      target.estimates.push_back(estimate(model.coefficients(k)[t], spreads[t + 1]));
    // The least norm picks one of many values that fit equally well, so there is nothing to test.
    for (const Index term : dependent_terms) {
      const Index t = summary.has_intercept ? term - 1 : term;
      Estimate& untestable = t < 0 ? target.intercept : target.estimates[t];
      untestable.t = untestable.p = untestable.lower = untestable.upper = NAN;
    }
  }
  static_cast<TargetSummary&>(summary) = summary.targets[0];
}

}  // namespace

Fit<LeastSquaresSummary> regress(const LinearProblem& problem, const LeastSquares& options, Schema schema,
                                 std::span<const TargetScale> scales, std::vector<std::string>& warnings) {
  Factorisation factors = factorise(problem, options.solver, warnings);
  std::vector<TargetSolution> solutions = solve_and_refine(problem, factors);

  LeastSquaresSummary summary;
  summary.solver = factors.solver;
  summary.converged = std::ranges::all_of(solutions, &TargetSolution::converged);
  if (!summary.converged) {
    summary.stop_reason = StopReason::rounding;
    warnings.emplace_back(unsettled_warning);
  }
  summary.has_intercept = options.intercept;
  summary.rank = factors.rank();
  summary.condition = factors.condition;
  // The trace of the hat matrix is that of ZᵀΦᵀWΦZ = I − ridge · ZᵀPᵀPZ.
  const double count = options.precision_weights ? static_cast<double>(problem.rows) : problem.total_weight;
  const double freedom = count - static_cast<double>(factors.rank()) + problem.penalty.at(factors.root);
  summary.degrees_of_freedom = freedom > 1e-12 * count ? freedom : 0;
  if (summary.degrees_of_freedom == 0 && problem.rows > factors.rank()) {
    warnings.emplace_back(
        "the weights, as repeats of their rows, leave no degrees of freedom; see `precision_weights`");
  }

  Uncertainty uncertainty{std::move(factors.root), {}, summary.degrees_of_freedom};
  std::vector<std::vector<DoubleDouble>> weights;
  for (Index k = 0; k < problem.targets(); ++k) {
    const auto& [map, total_squares] = scales[k];
    TargetSummary& target = summary.targets.emplace_back();
    target.rss = solutions[k].rss / map.scale / map.scale;
    target.risk = target.rss / (2 * count);
    target.r_squared = total_squares > 0 ? 1 - (solutions[k].rss / total_squares) : NAN;
    target.residual_deviation = uncertainty.freedom > 0 ? std::sqrt(solutions[k].rss / freedom) / map.scale : NAN;
    uncertainty.deviations.push_back(uncertainty.freedom > 0 ? target.residual_deviation : 0);
    std::vector<DoubleDouble>& own = weights.emplace_back(std::move(solutions[k].weights));
    for (DoubleDouble& weight : own) weight = weight * (1 / map.scale);
    own[0] = own[0] + DoubleDouble{map.shift};
  }
  fold_whitening(problem.device, problem.basis.plan, uncertainty.root, problem.stage("standard errors"));
  const std::vector spreads = row_lengths(TermMap::to_raw(problem.basis).apply(uncertainty.root));
  Model model = make_linear_model(Kind::least_squares, std::move(schema), problem.device, problem.basis,
                                  std::move(weights), std::move(uncertainty));
  add_estimates(model, spreads, factors.dependent_terms, summary);
  return {std::move(model), std::move(summary)};
}

}  // namespace gramian::detail
