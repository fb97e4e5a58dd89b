#include "linear/normal_equations.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

#include "runtime/runtime.hpp"

namespace gramian::detail {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
// Each refinement shrinks the error by about κ²ε, which here is 1/100. Much beyond, Cholesky's answer is noise.
constexpr double most_condition = 7e6;
constexpr int most_refinements = 10;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double norm(std::span<const double> v) { return std::sqrt(dot(v, v)); }

// The largest eigenvalue of a positive definite map, to a few percent, by power iteration. `v` becomes its vector.
template <class Map>
double largest_eigenvalue(std::vector<double>& v, const Map& map) {
  std::minstd_rand generator;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same start each time, on purpose
  for (double& entry : v) entry = (static_cast<double>(generator()) / std::minstd_rand::max()) - 0.5;
  double value = 0;
  for (int step = 0; step < 30; ++step) {
    const double length = norm(v);
    for (double& entry : v) entry /= length;
    map(v);
    const double before = std::exchange(value, norm(v));
    if (step >= 4 && !(value > 1.002 * before)) break;
  }
  return value;
}

// The Gram matrix with its columns scaled to unit length, which is within √M of the best conditioning that
// scaling can give (van der Sluis 1969).
class ScaledGram {
 public:
  ScaledGram(const std::vector<double>& gram, Index terms) : terms_(terms), scales_(terms), lower_(terms * terms) {
    for (Index j = 0; j < terms; ++j) {
      const double square = gram[j * (terms + 2)];
      scales_[j] = square > 0 ? 1 / std::sqrt(square) : 0;
    }
    for (Index j = 0; j < terms; ++j) {
      for (Index i = j; i < terms; ++i) lower_[(j * terms) + i] = gram[(j * (terms + 1)) + i] * scales_[i] * scales_[j];
    }
  }

  [[nodiscard]] double largest() const {
    std::vector<double> v(terms_);
    return largest_eigenvalue(v, [&](std::vector<double>& x) {
      std::vector<double> product(terms_);
      for (Index j = 0; j < terms_; ++j) {
        const auto below = std::span(lower_).subspan((j * terms_) + j + 1, terms_ - j - 1);
        product[j] += x[j] + dot(below, std::span(x).subspan(j + 1));
        for (Index i = 0; i < std::ssize(below); ++i) product[j + 1 + i] += below[i] * x[j];
      }
      x = product;
    });
  }

  std::unique_ptr<backend::Factor> factor(backend::Backend& device, const backend::Watch& watch) {
    return device.cholesky(std::move(lower_), terms_, watch);
  }

  // Between the scaled system and the design's.
  void rescale(std::span<double> v) const { std::ranges::transform(v, scales_, v.begin(), std::multiplies{}); }

 private:
  Index terms_;
  std::vector<double> scales_;
  std::vector<double> lower_;
};

// The last term with a real part in a vector that Φ sends to nothing.
Index last_involved(std::span<const double> null_vector) {
  const double length = norm(null_vector);
  Index term = std::ssize(null_vector) - 1;
  while (term > 1 && std::abs(null_vector[term]) < 1e-3 * length) --term;
  return term;
}

}  // namespace

std::variant<LinearSolution, DependentTerm> solve_normal_equations(backend::Backend& device,
                                                                   const backend::Design& design,
                                                                   const Control& control) {
  const Index terms = design.plan.terms();
  const auto rows = static_cast<double>(design.x.rows());
  std::vector<double> gram = device.gram(design, watch_stage(control, "Gram matrix"));
  std::vector<double> products(terms + 1);  // [Φ r]ᵀr, and at w = 0 the residuals r are y
  for (Index j = 0; j <= terms; ++j) products[j] = gram[(j * (terms + 1)) + terms];
  ScaledGram scaled(std::exchange(gram, {}), terms);

  const double largest = scaled.largest();
  const auto factor = scaled.factor(device, watch_stage(control, "factoring"));
  if (factor->failed_column() >= 0) return DependentTerm{factor->failed_column()};
  std::vector<double> weakest(terms);
  LinearSolution solution{std::vector(terms, 0.0)};
  solution.condition = std::sqrt(largest * largest_eigenvalue(weakest, [&](auto& v) { factor->solve(v); }));
  if (!(solution.condition <= most_condition)) return DependentTerm{last_involved(weakest)};
  // Over many repeated values the Gram matrix's rounding adds up, and can pass for a small eigenvalue. The data tell.
  if (solution.condition > 1e4) {
    const double claimed = dot(weakest, weakest) * largest / std::pow(solution.condition, 2);
    std::vector<double> direction = weakest;
    scaled.rescale(direction);
    const backend::Design no_targets{design.plan, design.x, design.y, {.scale = 0}};
    const double measured = device.residual_products(no_targets, direction, watch_stage(control, "checking"))[terms];
    if (std::abs(measured - claimed) > claimed / 4) return DependentTerm{last_involved(weakest)};
  }
  solution.total_squares = std::max(products[terms] - (products[0] * products[0] / rows), 0.0);

  const double contraction = std::pow(solution.condition, 2) * epsilon;
  const bool small = rows * static_cast<double>(terms) < 1e6;
  double previous = HUGE_VAL;
  for (int pass = 0; pass <= most_refinements; ++pass) {
    std::vector<double> step(products.begin(), products.end() - 1);
    scaled.rescale(step);
    factor->solve(step);
    scaled.rescale(step);
    std::ranges::transform(solution.weights, step, solution.weights.begin(), std::plus{});
    solution.residual_squares = std::max(products[terms] - dot(step, products), 0.0);

    // Stop when another pass would no longer help or, on a large problem, when both w and the sum of squares
    // (a difference, which may have cancelled) are expected to have eleven digits.
    const double change = norm(step) / norm(solution.weights);
    const bool accurate = contraction * change < 1e-11 && epsilon * products[terms] < 1e-13 * solution.residual_squares;
    if ((accurate && (pass > 0 || !small)) || !(change < previous / 2)) break;
    previous = change;
    products = device.residual_products(design, solution.weights, watch_stage(control, "refining"));
  }
  return solution;
}

}  // namespace gramian::detail
