// The Gram engine's operations. Each device must match the same plain loops, and so the other devices.
#include "basis/monomials.hpp"
#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using GramOperations = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(GramOperations);

// A quadratic in two columns, with [Φ y] written out.
struct Quadratic {
  static constexpr Index terms = 6;
  Sample sample;
  backend::BasisPlan plan = detail::monomial_plan({{0.25, 2}, {-0.5, 0.5}}, 2);

  explicit Quadratic(Index rows) : sample(noise(rows, 2)) {}
  [[nodiscard]] backend::Design design() const { return {plan, sample.x(), sample.y, {0.125, 4}}; }
  [[nodiscard]] std::vector<double> row(Index i) const {
    const double a = (sample.x()(i, 0) - 0.25) * 2;
    const double b = (sample.x()(i, 1) + 0.5) * 0.5;
    return {1, a, b, a * a, a * b, b * b, (sample.y[i] - 0.125) * 4};
  }
  [[nodiscard]] double value(Index i, const std::vector<double>& w) const {
    return std::inner_product(w.begin(), w.end(), row(i).begin(), 0.0);
  }
};

constexpr std::array<Index, 5> sizes{1, 31, 33, 1025, 9001};
// The small limit cuts the rows into many chunks, so that each staging slot is used again.
constexpr std::array<Index, 2> memories{0, 128 << 10};

TEST_P(GramOperations, GramMatrix) {
  for (const Index memory : memories) {
    Context limited = open({.memory = memory});
    for (const Index rows : sizes) {
      const Quadratic problem(rows);
      const std::vector<double> gram = backend_of(limited).gram(problem.design(), {});
      constexpr Index order = Quadratic::terms + 1;
      std::vector<double> expected(order * order);
      for (Index i = 0; i < rows; ++i) {
        const std::vector<double> row = problem.row(i);
        for (Index k = 0; k < order * order; ++k) expected[k] += row[k / order] * row[k % order];
      }
      for (Index k = 0; k < order * order; ++k) {
        if (k % order < k / order) continue;
        ASSERT_NEAR(gram[k], expected[k], 1e-13 * static_cast<double>(rows)) << rows << " rows, entry " << k;
      }
    }
  }
}

TEST_P(GramOperations, ResidualProductsAndValues) {
  const std::vector<double> w = uniform(Quadratic::terms, 3);
  for (const Index memory : memories) {
    Context limited = open({.memory = memory});
    for (const Index rows : sizes) {
      const Quadratic problem(rows);
      std::vector<double> products(Quadratic::terms + 1);
      std::vector<double> values;
      for (Index i = 0; i < rows; ++i) {
        std::vector<double> row = problem.row(i);
        values.push_back(problem.value(i, w));
        row.back() -= values.back();
        for (Index t = 0; t <= Quadratic::terms; ++t) products[t] += row[t] * row.back();
      }
      EXPECT_LE(distance(backend_of(limited).residual_products(problem.design(), w, {}), products),
                1e-12 * static_cast<double>(rows));
      std::vector<double> evaluated(rows, NAN);
      backend_of(limited).evaluate({problem.plan, problem.sample.x()}, w, evaluated, {});
      EXPECT_LE(distance(evaluated, values), 1e-14) << rows << " rows";
    }
  }
}

// min(i, j) + 1 is positive definite: its factor is all ones.
std::vector<double> staircase(Index order) {
  std::vector<double> matrix(order * order, NAN);
  for (Index j = 0; j < order; ++j) std::fill_n(&matrix[(j * order) + j], order - j, static_cast<double>(j + 1));
  return matrix;
}

TEST_P(GramOperations, CholeskySolves) {
  for (const Index order : {1, 31, 33, 1025}) {
    const std::vector<double> x = uniform(order, 4);
    std::vector<double> b(order);
    for (Index i = 0; i < order; ++i) {
      for (Index j = 0; j < order; ++j) b[i] += static_cast<double>(std::min(i, j) + 1) * x[j];
    }
    const auto factor = device().cholesky(staircase(order), order, {});
    ASSERT_EQ(factor->failed_column(), -1);
    factor->solve(b);
    EXPECT_LE(distance(b, x), 1e-9) << order;
  }
}

TEST_P(GramOperations, CholeskyNamesTheColumnThatFails) {
  constexpr Index order = 300;
  for (const Index column : {0, 32, 299}) {
    std::vector<double> matrix = staircase(order);
    matrix[column * (order + 1)] -= 2;
    EXPECT_EQ(device().cholesky(matrix, order, {})->failed_column(), column);
  }
}

}  // namespace
}  // namespace gramian::test
