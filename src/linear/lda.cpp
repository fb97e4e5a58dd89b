// LDA is least squares on the classes' indicators Y, and then a small solve. With C those coefficients, and
// E = YᵀY − CᵀΦᵀY the residuals' products, the scatter within the classes gives S⁻¹(μₖ − μ₀) = (CE⁻¹)ₖ.
// So S, whose condition number is the square of Φ's, is never formed.
#include <cmath>
#include <gramian/classifiers.hpp>

#include "basis/specification.hpp"
#include "engines/gram/refinement.hpp"
#include "linear/class_design.hpp"
#include "options/kind.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

using backend::Dense;

// E is singular where some combination of the terms is constant within each class. That combination then separates the
// classes perfectly, and adding a little to E's diagonal lets it decide. Each try adds a thousand times more.
Dense invert_residuals(const detail::LinearProblem& problem, Dense residuals, std::span<const double> sizes,
                       std::vector<std::string>& warnings) {
  const backend::Watch watch = problem.stage("discriminants");
  for (const double floor : {0.0, 1e-10, 1e-7, 1e-4}) {
    for (Index k = 0; k < residuals.rows; ++k) residuals(k, k) += floor * sizes[k + 1];
    const std::optional<Dense> upper = problem.device.algebra().cholesky(residuals, watch);
    if (!upper) continue;
    const Dense root = problem.device.algebra().invert(*upper, watch);
    Dense inverse = detail::product(problem.device, root.view(), root.transposed(), watch);
    double largest = 0;
    for (Index k = 0; k < inverse.rows; ++k) largest = std::max(largest, inverse(k, k) * sizes[k + 1]);
    if (floor == 0 && !(largest < 1e12)) continue;
    if (floor > 0) {
      warnings.emplace_back(
          "a combination of the terms is constant within each class, so the covariance is singular, and the "
          "probabilities are all 0 or 1; use `ridge`");
    }
    return inverse;
  }
  fail("lda: the covariance is singular; use `ridge`");
}

}  // namespace

void Lda::check() const { detail::check_options(*this); }

Fit<ClassifierSummary> fit(Context& context, const Lda& options, const Features& x, const Targets& y,
                           const Control& control) {
  return detail::on_every_rank(context, [&]() -> Fit<ClassifierSummary> {
    options.check();
    detail::Training training(context, name_of(detail::Kind::lda), x, y, control);
    const detail::ClassDesign design(training, options.basis, options.scale, true, options.ridge, {});
    const detail::LinearProblem& problem = design.problem();
    const std::vector sizes = design.sizes();
    const double freedom = training.total_weight() - static_cast<double>(sizes.size());
    if (!(freedom > 0))
      fail("lda: it takes more rows than classes, a row counting as its weight; there are {:g} and {}",
           training.total_weight(), sizes.size());

    const Index terms = problem.terms();
    const Index others = problem.targets();
    const std::vector solutions = solve_and_refine(problem, design.factors());
    const Dense& products = design.factors().products;
    Dense fitted{terms, others};
    Dense residuals = Dense::copy_of(products.block(terms, 0, others, others));
    for (Index k = 0; k < others; ++k) {
      std::ranges::transform(solutions[k].weights, fitted.column(k).begin(), &DoubleDouble::high);
      for (Index l = 0; l < others; ++l) residuals(l, k) -= detail::dot(fitted.column(k), products.column(l));
      residuals(k, k) =
          solutions[k].rss + problem.penalty.at(solutions[k].weights).high;  // the same, without the cancellation
    }
    const Dense inverse = invert_residuals(problem, std::move(residuals), sizes, training.warnings);

    // A score is 0 midway between the two classes' means, but for the log of their priors' ratio.
    Dense weights = detail::product(problem.device, fitted.view(), inverse.view(), training.quiet());
    for (Index k = 0; k < others; ++k) {
      weights(0, k) -= (inverse(k, k) - (1 / sizes[k + 1]) + (1 / sizes[0])) / 2;
      for (double& weight : weights.column(k)) weight *= freedom;
      weights(0, k) += std::log(sizes[k + 1] / sizes[0]);
    }
    ClassifierSummary summary;
    summary.converged = std::ranges::all_of(solutions, &detail::TargetSolution::converged);
    if (!summary.converged) {
      summary.stop_reason = StopReason::rounding;
      training.warnings.emplace_back(detail::unsettled_warning);
    }
    return design.finish(weights, std::move(summary), design.factors().solver);
  });
}

}  // namespace gramian
