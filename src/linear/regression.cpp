#include "linear/regression.hpp"

#include <algorithm>
#include <cmath>

#include "engines/gram/refinement.hpp"
#include "linear/inference.hpp"
#include "linear/linear_model.hpp"

namespace gramian::detail {
namespace {

// `errors` has a list for each target, the intercept's first.
void add_estimates(const Model& model, std::span<const std::vector<double>> errors, const ResolvedBasis& basis,
                   std::span<const Index> dependent_terms, LeastSquaresSummary& summary) {
  for (Index k = 0; k < model.outputs(); ++k) {
    const std::vector all = estimates_of(model, k, errors[k], summary.degrees_of_freedom, basis, dependent_terms);
    if (summary.has_intercept) summary.targets[k].intercept = all[0];
    summary.targets[k].estimates.assign(all.begin() + 1, all.end());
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
  const bool is_robust = options.errors == Errors::robust && uncertainty.freedom > 0;
  std::vector<std::vector<double>> errors;
  std::vector<std::vector<DoubleDouble>> weights;
  for (Index k = 0; k < problem.targets(); ++k) {
    const auto& [map, total_squares] = scales[k];
    TargetSummary& target = summary.targets.emplace_back();
    target.rss = solutions[k].rss / map.scale / map.scale;
    target.risk = target.rss / (2 * count);
    target.r_squared = total_squares > 0 ? 1 - (solutions[k].rss / total_squares) : NAN;
    target.residual_deviation = uncertainty.freedom > 0 ? std::sqrt(solutions[k].rss / freedom) / map.scale : NAN;
    uncertainty.deviations.push_back(uncertainty.freedom > 0 ? target.residual_deviation : 0);
    if (is_robust) {
      Dense root = robust_root(problem, uncertainty.root, k, solutions[k].weights, options.precision_weights, warnings);
      for (double& entry : root.values) entry /= map.scale;
      errors.push_back(fold_and_find_errors(problem, root));
      if (k == 0) uncertainty.robust_root = std::move(root);
    }
    std::vector<DoubleDouble>& own = weights.emplace_back(std::move(solutions[k].weights));
    for (DoubleDouble& weight : own) weight = weight * (1 / map.scale);
    own[0] = own[0] + DoubleDouble{map.shift};
  }
  const std::vector spreads = fold_and_find_errors(problem, uncertainty.root);
  for (Index k = 0; k < problem.targets() && !is_robust; ++k) {
    for (double& error : errors.emplace_back(spreads)) error *= summary.targets[k].residual_deviation;
  }
  Model model = make_linear_model(Kind::least_squares, std::move(schema), problem.device, problem.basis,
                                  std::move(weights), std::move(uncertainty));
  add_estimates(model, errors, problem.basis, factors.dependent_terms, summary);
  return {std::move(model), std::move(summary)};
}

}  // namespace gramian::detail
