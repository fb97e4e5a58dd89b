// The Gram engine's operations. Each device must match the same plain loops, and so the other devices.
#include "engines/gram/small_matrices.hpp"
#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using backend::Dense;
using GramOperations = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(GramOperations);

// A weighted quadratic in two columns, with [Φ y] written out.
struct Quadratic {
  static constexpr Index terms = 6;
  static constexpr Index width = terms + 1;
  Sample sample;
  std::vector<double> weights;
  backend::BasisPlan plan{.inputs = {{0, {0.25, 2}}, {1, {-0.5, 0.5}}},
                          .starts = {0, 0, 1, 2, 4, 6, 8},
                          .factors = {0, 1, 0, 0, 0, 1, 1, 1}};
  backend::Input target{0, {0.125, 4}};

  explicit Quadratic(Index rows) : sample(noise(rows, 2)), weights(uniform(rows, 8)) {
    for (double& weight : weights) weight = std::max(weight + 0.75, 0.0);
  }
  [[nodiscard]] backend::Design design() const {
    return {plan, sample.x(), VectorView(sample.y).as_column(), {&target, 1}, VectorView(weights).as_column()};
  }
  [[nodiscard]] std::vector<double> row(Index i) const {
    const double a = (sample.x()(i, 0) - 0.25) * 2;
    const double b = (sample.x()(i, 1) + 0.5) * 0.5;
    return {1, a, b, a * a, a * b, b * b, (sample.y[i] - 0.125) * 4};
  }
  [[nodiscard]] double value(Index i, std::span<const double> w) const {
    return std::inner_product(w.begin(), w.end(), row(i).begin(), 0.0);
  }
  [[nodiscard]] double tolerance() const { return 1e-12 * static_cast<double>(sample.rows); }
};

// The small limit cuts the rows into many chunks, so that each staging slot is used again.
template <class Check>
void at_every_size(const std::string& device, const Check& check) {
  for (const Index memory : {0, 128 << 10}) {
    Context limited = open_context(device, {.memory = memory});
    for (const Index rows : {1, 31, 33, 1025, 9001}) {
      SCOPED_TRACE(testing::Message() << rows << " rows, memory " << memory);
      Quadratic problem(rows);  // NOLINT(misc-const-correctness): some checks change it
      check(backend_of(limited).passes(), problem);
    }
  }
}

// AᵀB
std::vector<double> cross(const Dense& a, const Dense& b) {
  Dense result{a.columns, b.columns};
  for (Index j = 0; j < b.columns; ++j) {
    for (Index i = 0; i < a.columns; ++i) result(i, j) = detail::dot(a.column(i), b.column(j));
  }
  return result.values;
}

TEST_P(GramOperations, DesignGramAndTriangle) {
  at_every_size(GetParam(), [](backend::GramOperations& passes, const Quadratic& problem) {
    Dense expected{Quadratic::width, problem.sample.rows};
    for (Index i = 0; i < problem.sample.rows; ++i) {
      for (Index t = 0; t < Quadratic::width; ++t) expected(t, i) = std::sqrt(problem.weights[i]) * problem.row(i)[t];
    }
    std::vector<double> written(expected.values.size(), NAN);
    passes.write(problem.design(), {written.data()}, {});
    EXPECT_LE(distance(written, expected.values), 1e-14);

    const Dense design = Dense::copy_of(expected.transposed());
    std::vector<double> gram(Quadratic::width * Quadratic::width, NAN);
    passes.gram(problem.design(), {gram.data()}, {});
    EXPECT_LE(distance(gram, cross(design, design)), problem.tolerance());

    backend::Design unweighted = problem.design();
    unweighted.weights = {};
    std::vector<double> products(Quadratic::terms);
    for (Index i = 0; i < problem.sample.rows; ++i) {
      for (Index t = 0; t < Quadratic::terms; ++t) products[t] += problem.row(i)[t] * problem.row(i).back();
    }
    EXPECT_LE(distance(passes.project(unweighted, {}).values, products), problem.tolerance());

    const Dense r = passes.triangle(problem.design(), {});
    EXPECT_LE(distance(cross(r, r), cross(design, design)), problem.tolerance());
    EXPECT_EQ(r.values, Dense::copy_of(r.transposed()).upper_from_lower().values);
  });
}

TEST_P(GramOperations, ResidualProductsAndValues) {
  const Dense w{Quadratic::terms, 2, uniform(2 * Quadratic::terms, 3)};
  at_every_size(GetParam(), [&](backend::GramOperations& passes, const Quadratic& problem) {
    std::vector<double> products(Quadratic::width);
    std::vector<double> values;
    std::vector<double> squares;
    for (Index i = 0; i < problem.sample.rows; ++i) {
      const double first = values.emplace_back(problem.value(i, w.column(0)));
      squares.push_back(std::pow(first, 2) + std::pow(values.emplace_back(problem.value(i, w.column(1))), 2));
      std::vector<double> row = problem.row(i);
      row.back() -= first;
      for (Index t = 0; t < Quadratic::width; ++t) products[t] += problem.weights[i] * row[t] * row.back();
    }
    std::vector<DoubleDouble> wide;
    for (const double weight : w.column(0)) wide.push_back({weight});
    std::vector<double> found;
    for (const DoubleDouble& sum : passes.residual_products(problem.design(), wide, {})) found.push_back(sum.high);
    EXPECT_LE(distance(found, products), problem.tolerance());

    for (const auto& [reduction, expected] :
         {std::pair{backend::Reduction::none, values}, {backend::Reduction::sum_of_squares, squares}}) {
      found.assign(expected.size(), NAN);
      passes.evaluate({problem.plan, problem.sample.x()}, w, reduction, found, {});
      EXPECT_LE(distance(found, expected), 1e-13);
    }
  });
}

TEST_P(GramOperations, SoftmaxLossGradientAndHessian) {
  constexpr Index terms = Quadratic::terms;
  const Dense w{terms, 2, uniform(2 * terms, 3)};
  const std::array<backend::Input, 2> indicators{{{0, {}, 1, 3}, {0, {}, 2, 3}}};
  at_every_size(GetParam(), [&](backend::GramOperations& passes, Quadratic& problem) {
    backend::SoftmaxSums expected{0, {terms, 2}, {2 * terms, 2 * terms}};
    for (Index i = 0; i < problem.sample.rows; ++i) {
      problem.sample.y[i] = static_cast<double>(i % 3);
      std::array p{1.0, std::exp(problem.value(i, w.column(0))), std::exp(problem.value(i, w.column(1)))};
      for (const double total = p[0] + p[1] + p[2]; double& share : p) share /= total;
      expected.loss -= problem.weights[i] * std::log(p[i % 3]);
      const std::vector<double> row = problem.row(i);
      for (Index a = 0; a < 2 * terms; ++a) {
        const Index k = 1 + (a / terms);
        const double weighted = problem.weights[i] * row[a % terms];
        expected.gradient.values[a] += weighted * (p[k] - (i % 3 == k ? 1 : 0));
        for (Index b = 0; b <= a; ++b) {
          const Index l = 1 + (b / terms);
          expected.hessian(a, b) += weighted * row[b % terms] * p[k] * ((k == l ? 1 : 0) - p[l]);
        }
      }
    }
    backend::Design design = problem.design();
    design.targets = indicators;
    const backend::SoftmaxSums sums = passes.softmax(design, w, {});
    EXPECT_NEAR(sums.loss, expected.loss, problem.tolerance());
    EXPECT_LE(distance(sums.gradient.values, expected.gradient.values), problem.tolerance());
    EXPECT_LE(distance(sums.hessian.upper_from_lower().values, expected.hessian.upper_from_lower().values),
              problem.tolerance());
  });
}

// min(i, j) + 1 is positive definite: its factor is all ones.
Dense staircase(Index order) {
  Dense matrix{order, order};
  for (Index k = 0; k < order * order; ++k) matrix.values[k] = static_cast<double>(std::min(k / order, k % order) + 1);
  return matrix;
}

TEST_P(GramOperations, CholeskyInverseAndSolve) {
  backend::Algebra& algebra = device().algebra();
  for (const Index order : {1, 31, 33, 1025}) {
    const Dense ones = Dense{order, order, std::vector(order * order, 1.0)}.upper_from_lower();
    EXPECT_LE(distance(algebra.cholesky(staircase(order), {}).value_or(Dense{}).values, ones.values), 1e-12);
    Dense differences = Dense::identity(order);
    for (Index j = 1; j < order; ++j) differences(j - 1, j) = -1;
    EXPECT_LE(distance(algebra.invert(ones, {}).values, differences.values), 1e-12);

    const Dense x{order, 1, uniform(order, 4)};
    std::vector<double> b = cross(staircase(order), x);
    for (Index i = 0; i < order; ++i) b[i] += 2 * x.values[i];
    const auto matrix = device().data().allocate(order * order);
    device().passes().write({detail::identity_plan(order), staircase(order).view()}, matrix->output(), {});
    ASSERT_TRUE(algebra.solve(*matrix, std::vector(order, 2.0), b, {}));
    EXPECT_LE(distance(b, x.values), 1e-9);
  }
  for (const Index column : {0, 32, 299}) {
    Dense indefinite = staircase(300);
    indefinite(column, column) -= 2;
    EXPECT_FALSE(algebra.cholesky(indefinite, {}));
  }
}

TEST_P(GramOperations, SingularValuesAndLeftVectors) {
  for (const auto& [rows, columns] : {std::pair<Index, Index>{1, 1}, {33, 31}, {33, 33}}) {
    const Dense a{rows, columns, uniform(rows * columns, 5)};
    const auto [values, left] = device().algebra().svd(a);
    EXPECT_TRUE(std::ranges::is_sorted(values, std::greater{}));
    EXPECT_LE(distance(cross(left, left), Dense::identity(rows).values), 1e-13);
    const Dense turned{columns, rows, cross(a, left)};
    Dense squares{rows, rows};
    for (Index j = 0; j < columns; ++j) squares(j, j) = values[j] * values[j];
    EXPECT_LE(distance(cross(turned, turned), squares.values), 1e-12);
  }
}

TEST_P(GramOperations, ColumnSumsAndDistances) {
  const std::vector<double> centre{0.5, -0.25};
  for (const Index rows : {1, 31, 33, 9001}) {
    Quadratic problem(rows);
    problem.sample = thinned(problem.sample);
    const auto sums = device().data().column_sums(problem.sample.x(), problem.design().weights, centre, {});
    backend::ColumnSums expected;
    std::vector<double> distances;
    for (Index i = 0; i < rows; ++i) {
      const double value = problem.sample.x()(i, 1);
      distances.push_back(std::pow(problem.sample.x()(i, 0) - 0.5, 2) + std::pow(value + 0.25, 2));
      const double share = problem.weights[i] / static_cast<double>(rows);
      if (share == 0) continue;
      expected.least = std::min(expected.least, value);
      expected.greatest = std::max(expected.greatest, value);
      expected.first += share * (value + 0.25);
      expected.second += share * std::pow(value + 0.25, 2);
      expected.zeros += value == 0 ? share : 0;
    }
    EXPECT_EQ(std::pair(sums[1].least, sums[1].greatest), std::pair(expected.least, expected.greatest));
    EXPECT_LE(distance(std::array{sums[1].first, sums[1].second, sums[1].zeros},
                       std::array{expected.first, expected.second, expected.zeros}),
              1e-13);
    EXPECT_LE(distance(device().data().squared_distances(problem.sample.x(), centre, {}), distances), 1e-15);
  }
}

}  // namespace
}  // namespace gramian::test
