#include "engines/gram/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gramian::detail {
namespace {

constexpr int most_passes = 15;

// `products` is [Φ r]ᵀWr. Returns the step's length in H's norm, which is how far it moves the fitted values.
double take_step(const LinearProblem& problem, const Dense& root, std::span<DoubleDouble> products,
                 TargetSolution& solution) {
  const DoubleDouble objective = products.back() + problem.penalty.at(solution.weights, products);
  DoubleDouble fall;
  for (Index c = 0; c < root.columns; ++c) {
    const std::span direction = root.column(c);
    DoubleDouble amount;
    for (Index j = 0; j < root.rows; ++j) {
      if (direction[j] != 0) amount = amount + (products[j] * direction[j]);
    }
    for (Index j = 0; j < root.rows; ++j) {
      if (direction[j] != 0) solution.weights[j] = solution.weights[j] + (amount * direction[j]);
    }
    fall = fall + (amount * amount);
  }
  solution.rss = std::max((objective - fall - problem.penalty.at(solution.weights)).high, 0.0);
  return std::sqrt(fall.high);
}

}  // namespace

std::vector<TargetSolution> solve_and_refine(const LinearProblem& problem, const Factorisation& factors) {
  const Index terms = problem.terms();
  const Index targets = problem.targets();
  // At w = 0 the residuals are the targets.
  std::vector<DoubleDouble> products;
  for (Index k = 0; k < targets; ++k) {
    for (Index j = 0; j <= terms; ++j) products.push_back({factors.products(j < terms ? j : terms + k, k)});
  }
  std::vector solutions(targets, TargetSolution{std::vector<DoubleDouble>(terms)});
  std::vector last_steps(targets, HUGE_VAL);
  std::vector<bool> settled(targets);
  for (int pass = 0;; ++pass) {
    for (Index k = 0; k < targets; ++k) {
      if (settled[k]) continue;
      TargetSolution& solution = solutions[k];
      const double step =
          take_step(problem, factors.root, std::span(products).subspan(k * (terms + 1), terms + 1), solution);
      // An error of e in the fitted values moves no coefficient by more than e / σ of its standard error.
      const double size = std::sqrt(factors.products(terms + k, k));
      const double deviation = problem.is_small() ? 0 : std::sqrt(solution.rss / static_cast<double>(problem.rows));
      const bool accurate = factors.contraction * step <= std::max(1e-25 * size, 1e-9 * deviation);
      solution.converged = accurate || step <= 1e-4 * size;
      settled[k] = accurate || !(step < std::exchange(last_steps[k], step) / 2);
    }
    if (pass == most_passes || std::ranges::count(settled, false) == 0) return solutions;
    std::vector<DoubleDouble> weights;
    for (const TargetSolution& solution : solutions)
      weights.insert(weights.end(), solution.weights.begin(), solution.weights.end());
    products = problem.device.passes().residual_products(problem.design, weights, problem.stage("refining"));
  }
}

}  // namespace gramian::detail
