// Each basis against its formula in docs/bases.md, or SciPy.
#include <numbers>

#include "support/devices.hpp"
#include "support/peers.hpp"
#include "support/reference.hpp"

namespace gramian::test {
namespace {

using testing::ElementsAre;

class Bases : public OnDevice {
 protected:
  std::vector<double> design(const Basis& basis, const Features& learnt_from, const Features& x) {
    return design_matrix(context(), FeatureMap(context(), {.basis = basis, .intercept = false}, learnt_from), x);
  }
  std::vector<std::string> terms(const FeatureMapOptions& options, const Features& x) {
    const FeatureMap map(context(), options, x);
    return {map.terms().begin(), map.terms().end()};
  }

  // Learns from the range 2 to 6, and evaluates beyond it too.
  void expect_curves(const Basis& basis, const std::function<std::vector<double>(double)>& formula) {
    const std::vector<double> seen{2, 3, 6};
    const std::vector<double> x{1, 2, 2.7, 4, 5.1, 6, 7.5};
    std::vector<double> expected;
    for (const double value : x) std::ranges::copy(formula(value), std::back_inserter(expected));
    EXPECT_LE(distance(design(basis, VectorView(seen).as_column(), VectorView(x).as_column()), expected), 1e-13)
        << basis.parts;
  }

  // The largest difference between φ(x)ᵀφ(z) and K(x, z).
  double kernel_error(const Basis& basis, const Sample& sample) {
    const std::vector<double> values = design(basis, sample.x(), sample.x());
    const auto phi = MatrixView::by_rows(values.data(), sample.rows, std::ssize(values) / sample.rows);
    double error = 0;
    for (Index k = 0; k < sample.rows * sample.rows; ++k) {
      const auto [i, j] = std::pair{k / sample.rows, k % sample.rows};
      error = std::max(error, std::abs(kernel_between(Linear{}, phi, i, phi, j) -
                                       kernel_between(basis.kernel, sample.x(), i, sample.x(), j)));
    }
    return error;
  }
};
GRAMIAN_ON_EVERY_DEVICE(Bases);

TEST_P(Bases, CurvesFollowTheirFormulas) {
  expect_curves("powers:3", [](double x) { return std::vector{x, x * x, x * x * x}; });
  expect_curves("chebyshev:3", [](double x) {
    const double u = (x - 4) / 2;
    return std::vector{u, (2 * u * u) - 1, (4 * u * u * u) - (3 * u)};
  });
  expect_curves("legendre:3", [](double x) {
    const double u = (x - 4) / 2;
    return std::vector{u, ((3 * u * u) - 1) / 2, ((5 * u * u * u) - (3 * u)) / 2};
  });
  expect_curves("fourier:2", [](double x) {
    const double angle = 2 * std::numbers::pi * (x - 2) / 4;
    return std::vector{std::sin(angle), std::cos(angle), std::sin(2 * angle), std::cos(2 * angle)};
  });
  const auto at_centres = [](auto shape) {
    return [shape](double x) { return std::vector{shape((x - 2) / 2), shape((x - 4) / 2), shape((x - 6) / 2)}; };
  };
  expect_curves("gaussian:3", at_centres([](double d) { return std::exp(-d * d / 2); }));
  expect_curves({"gaussian:3", Rbf{0.75}}, at_centres([](double d) { return std::exp(-3 * d * d); }));
  expect_curves("sigmoid:3", at_centres([](double d) { return 1 / (1 + std::exp(-d)); }));
}

TEST_P(Bases, SplinesAreSciPysAndLevelOutsideTheirRange) {
  const Sample sample = peer_sample();
  const MatrixView x = some_columns(sample.x(), 0, 1);
  EXPECT_LE(distance(design("spline:6", x, x), peer_answer("spline")), 1e-14);
  const std::vector<double> seen{2, 3, 6};
  const std::vector<double> beyond{-50, 50};
  EXPECT_EQ(design("spline:3", VectorView(seen).as_column(), VectorView(beyond).as_column()),
            design("spline:3", VectorView(seen).as_column(), VectorView(seen.data(), 2, 2).as_column()));
}

TEST_P(Bases, GaussianCentresAreRowsAndFollowTheSeed) {
  const Sample sample = noise(40, 3);
  const std::vector<double> values = design("gaussian:7", sample.x(), sample.x());
  EXPECT_EQ(std::ranges::count_if(values, [](double value) { return value > 1 - 1e-12; }), 7);
  EXPECT_EQ(design("gaussian:7", sample.x(), sample.x()), values);
  context() = open({.seed = 1});
  EXPECT_NE(design("gaussian:7", sample.x(), sample.x()), values);
}

TEST_P(Bases, NystromAndRandomFourierApproximateTheirKernels) {
  const Sample sample = noise(33, 3);
  for (const Kernel& kernel : {Kernel{Rbf{0.7, 2}}, Kernel{Laplacian{0.7}}}) {
    EXPECT_LE(kernel_error({"nystrom:33", kernel}, sample), 1e-8);
    // An entry's deviation is under scale / √M, and this allows five of those.
    EXPECT_LE(kernel_error({"random-fourier:10000", kernel}, sample), 0.1);
  }
  EXPECT_LE(kernel_error({"nystrom:12", Poly{2, 0.5, 1}}, sample), 1e-6) << "the kernel's rank is 10";
}

TEST_P(Bases, ExpressionsFollowTheUsualRules) {
  const std::vector<double> row{0.3, 2.5};
  const Features x(MatrixView::by_rows(row.data(), 1, 2), {"a", "Net weight"});
  const double a = row[0];
  const double b = row[1];
  for (const auto& [text, value] : std::vector<std::pair<std::string, double>>{
           {"1 - A - 2*a / 4 / 2", 1 - a - (a / 4)},
           {"-a^2 + 2^-a + 2**3^2 + a^-2", -(a * a) + std::exp2(-a) + 512 + (1 / (a * a))},
           {"pow(a, `net weight`) + min(a, 1) - max(a, 1e0)", std::pow(a, b) + a - 1},
           {"abs(-a) + sign(-a) + floor(a) + ceil(a) + round(`Net weight`)", a + 3},
           {"sqrt(a) + cbrt(-a) + exp(a) + expm1(a) + erf(a)",
            std::sqrt(a) - std::cbrt(a) + (2 * std::exp(a)) - 1 + std::erf(a)},
           {"log(a) + ln(e) + 2*log2(a) + 3*log10(a) + log1p(a)",
            std::log(a) + 1 + (2 * std::log2(a)) + (3 * std::log10(a)) + std::log(1 + a)},
           {"sin(pi*a) + 2*cos(a) + 3*tan(a)", std::sin(std::numbers::pi * a) + (2 * std::cos(a)) + (3 * std::tan(a))},
           {"asin(a) + 2*acos(a) + 3*atan(a)", std::asin(a) + (2 * std::acos(a)) + (3 * std::atan(a))},
           {"sinh(a) + 2*cosh(a) + 3*tanh(a)", std::sinh(a) + (2 * std::cosh(a)) + (3 * std::tanh(a))}}) {
    EXPECT_NEAR(design({"none", {text}}, x, x)[0], value, 1e-15 * (4 + std::abs(value))) << text;
  }
}

TEST_P(Bases, PartsJoinAndCategoriesBecomeIndicators) {
  const std::vector<double> values{1, 0, 2, 1, 4, 2};
  const Features x =
      Features(MatrixView::by_rows(values.data(), 3, 2), {"size", "town"}).with_category(1, {"Bern", "Oslo", "Rome"});
  EXPECT_THAT(terms({.basis = {"poly:2 + linear + fourier:1", {"log(size)"}}}, x),
              ElementsAre("1", "size", "town=Oslo", "town=Rome", "size^2", "size*town=Oslo", "size*town=Rome",
                          "sin1(size)", "cos1(size)", "log(size)"));
  EXPECT_THAT(design("linear", x, x), ElementsAre(1, 1, 0, 0, 2, 0, 1, 0, 4, 0, 0, 1));
  const std::vector<double> no_level{1, 1.5};
  EXPECT_THAT([&] { design("linear", x, MatrixView::by_rows(no_level.data(), 1, 2)); }, fails_with("codes"));
}

TEST_P(Bases, ScalingComesBeforeTheBasisAndNotTheFeatures) {
  const std::vector<double> values{1, 1, 1, 1, 6};
  const MatrixView x = VectorView(values).as_column();
  const auto last_row = [&](Scale scale) {
    return design_matrix(context(), FeatureMap(context(), {{"powers:2", {"x1"}}, scale}, x), x.slice(4, 1));
  };
  EXPECT_LE(distance(last_row(Scale::standard), std::array{1.0, 2.0, 4.0, 6.0}), 1e-14);
  EXPECT_LE(distance(last_row(Scale::range), std::array{1.0, 1.0, 1.0, 6.0}), 1e-14);
}

TEST_P(Bases, ACallableIsFittedSavedAndServed) {
  Sample sample = noise(1025, 2);
  for (Index i = 0; i < sample.rows; ++i) sample.y[i] = 1 + (3 * std::hypot(sample.x()(i, 0), sample.x()(i, 1)));
  const BasisFunction radius = [](auto row, auto out) { out[0] += std::hypot(row[0], row[1]); };
  const Model model = fit(context(), LeastSquares{Callable{{"radius"}, radius}}, sample.x(), sample.y).model;
  EXPECT_NEAR(model.coefficients()[0], 3, 1e-14);
  EXPECT_THAT([&] { Model::from_bytes(model.to_bytes()); }, fails_with("callable"));
  const Model loaded = Model::from_bytes(model.to_bytes(), radius);
  EXPECT_LE(distance(predict(context(), loaded, sample.x()), sample.y), 1e-14);
  EXPECT_NEAR(RowPredictor(loaded).predict(sample.row(5)), sample.y[5], 1e-14);

  const BasisFunction throwing = [](auto /*row*/, auto /*out*/) { throw std::domain_error("mine"); };
  EXPECT_THROW(fit(context(), LeastSquares{Callable{{"t"}, throwing}}, sample.x(), sample.y), std::domain_error);
}

TEST_P(Bases, ATermThatIsNotFiniteNamesItsRow) {
  const std::vector<double> x{3, 2, -1, 4};
  const auto fitting = [&](const auto& options) {
    return [&, options] { fit(context(), options, VectorView(x).as_column(), std::vector{0, 1, 0, 1}); };
  };
  EXPECT_THAT(fitting(LeastSquares{{"linear", {"log(x1)"}}}), fails_with("row 3", "log(x1)", "not a number"));
  EXPECT_THAT(fitting(Svc{.basis = {"linear", {"1/(x1-2)"}}}), fails_with("row 2", "infinite"));
  EXPECT_THAT(fitting(Logistic{{"linear", {"log(x2)"}}}), fails_with("\"x2\" is not among"));
}

TEST(Expressions, MalformedOnesAreRefusedWithTheCause) {
  const auto checking = [](const std::string& text) { return [text] { LeastSquares{{"linear", {text}}}.check(); }; };
  EXPECT_THAT(checking("x1 +"), fails_with<OptionError>("at the end"));
  EXPECT_THAT(checking("2 x1"), fails_with<OptionError>("an operator"));
  EXPECT_THAT(checking("(x1"), fails_with<OptionError>("expected )"));
  EXPECT_THAT(checking("min(x1)"), fails_with<OptionError>("expected ,"));
  EXPECT_THAT(checking("gamma(x1)"), fails_with<OptionError>("not a function"));
  EXPECT_THAT(checking(std::string(4000, '(') + "1" + std::string(4000, ')')), fails_with<OptionError>("nested"));
  EXPECT_THAT(checking(std::string(1'000'000, '-') + "1"), fails_with<OptionError>("longer"));
}

}  // namespace
}  // namespace gramian::test
