#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using Regression = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(Regression);

TEST_P(Regression, ALineHasTheClosedForm) {
  const std::vector<double> x{1, 2, 3, 4};
  const std::vector<double> y{2, 3, 5, 10};
  const auto [model, summary] = fit(context(), LeastSquares{}, MatrixView::by_rows(x.data(), 4, 1), y);
  // Sxx = 5, Sxy = 13, Syy = 38.
  EXPECT_DOUBLE_EQ(model.coefficients()[0], 2.6);
  EXPECT_NEAR(model.intercept(), -1.5, 1e-15);
  EXPECT_NEAR(summary.rss, 4.2, 1e-14);
  EXPECT_NEAR(summary.risk, 4.2 / 8, 1e-14);
  EXPECT_NEAR(summary.r_squared, 1 - (4.2 / 38), 1e-15);
  EXPECT_NEAR(summary.condition, 1, 1e-12);
  EXPECT_EQ(summary.rank, 2);
  EXPECT_EQ(summary.device, context().device());
}

TEST_P(Regression, RecoversACubicInTheUsersTermsAndUnits) {
  Sample sample = noise(1025, 2);
  const std::vector<double> w{3, -2, 0.5, 7, -1, 0.25, 0, 4, -0.125};
  for (Index i = 0; i < sample.rows; ++i) {
    const double a = sample.values[2 * i] = 3 + sample.values[2 * i];
    const double b = sample.values[(2 * i) + 1] *= 5;
    const std::vector<double> terms{a, b, a * a, a * b, b * b, a * a * a, a * a * b, a * b * b, b * b * b};
    sample.y[i] = std::inner_product(w.begin(), w.end(), terms.begin(), 11.0);
  }
  const auto [model, summary] = fit(context(), LeastSquares{.basis = "poly:3"}, {sample.x(), {"a", "b"}}, sample.y);
  EXPECT_THAT(model.terms(), testing::ElementsAre("a", "b", "a^2", "a*b", "b^2", "a^3", "a^2*b", "a*b^2", "b^3"));
  EXPECT_LE(distance(model.coefficients(), w), 1e-11);
  EXPECT_NEAR(model.intercept(), 11, 1e-11);
  EXPECT_LE(summary.rss, 1e-22);
  EXPECT_LE(distance(predict(context(), model, sample.x()), sample.y), 1e-12);
}

TEST_P(Regression, AQuinticInCalendarYearsKeepsItsDigits) {
  std::vector<double> years;
  std::vector<double> y;
  for (int year = 1980; year <= 2020; ++year) {
    years.push_back(year);
    y.push_back(std::pow(year - 2003, 5));
  }
  const auto model = fit(context(), LeastSquares{.basis = "poly:5"}, MatrixView::by_rows(years.data(), 41, 1), y).model;
  const std::array binomials{5, 10, 10, 5, 1};
  for (int k = 1; k <= 5; ++k) {
    EXPECT_NEAR(model.coefficients()[k - 1] / (binomials[k - 1] * std::pow(-2003.0, 5 - k)), 1, 1e-13);
  }
}

TEST_P(Regression, RefinementRepairsWhatTheNormalEquationsLose) {
  Sample sample = noise(200, 2);
  for (Index i = 0; i < sample.rows; ++i) {
    const double a = sample.values[2 * i];
    const double b = sample.values[(2 * i) + 1] = a + (1e-6 * sample.values[(2 * i) + 1]);
    sample.y[i] = (2 * a) - b;
  }
  const auto [model, summary] = fit(context(), LeastSquares{.solver = Solver::cholesky}, sample.x(), sample.y);
  EXPECT_THAT(summary.condition, testing::AllOf(testing::Gt(1.5e6), testing::Lt(2.5e6)));
  EXPECT_LE(distance(model.coefficients(), std::vector{2.0, -1.0}), 1e-9);  // κ²ε is 1e-3
}

TEST_P(Regression, ResidualsAreOrthogonalToTheTermsAndARunRepeats) {
  const Sample sample = noise(60000, 5);
  Context limited = open({.memory = 8 << 20});
  const auto [model, summary] = fit(limited, LeastSquares{.basis = "poly:2"}, sample.x(), sample.y);
  const std::vector<double> fitted = predict(limited, model, sample.x());
  std::vector<double> products(3);
  double rss = 0;
  for (Index i = 0; i < sample.rows; ++i) {
    const double r = sample.y[i] - fitted[i];
    products[0] += r;
    products[1] += r * sample.x()(i, 4);
    products[2] += r * sample.x()(i, 1) * sample.x()(i, 3);
    rss += r * r;
  }
  EXPECT_LE(distance(products, std::vector(3, 0.0)), 1e-10);
  EXPECT_NEAR(summary.rss, rss, 1e-12 * rss);
  EXPECT_EQ(fit(limited, LeastSquares{.basis = "poly:2"}, sample.x(), sample.y).model.to_bytes(), model.to_bytes());
}

TEST_P(Regression, EveryLayoutAndTypeGivesTheSameBits) {
  Sample sample = noise(33, 3);
  std::vector<float> by_columns(99);
  std::vector<double> backwards(198);
  for (Index k = 0; k < 99; ++k) {
    by_columns[(k % 3 * 33) + (k / 3)] = static_cast<float>(sample.values[k]);
    backwards[196 - (2 * k)] = sample.values[k] = by_columns[(k % 3 * 33) + (k / 3)];
  }
  const std::vector<double> labels = blobs(33, 1, 2, 0).y;
  const auto bytes = [&](MatrixView x) {
    return std::pair{fit(context(), LeastSquares{}, x, sample.y).model.to_bytes(),
                     fit(context(), Svc{}, x, labels).model.to_bytes()};
  };
  const auto expected = bytes(sample.x());
  EXPECT_EQ(bytes(MatrixView::by_columns(by_columns.data(), 33, 3)), expected);
  EXPECT_EQ(bytes(MatrixView::strided(&backwards[196], 33, 3, -6, -2)), expected);
}

TEST_P(Regression, EachRungGivesTheSameAnswerAndAutoClimbsWhenItMust) {
  Sample sample = noise(200, 3);
  const Model expected = fit(context(), LeastSquares{}, sample.x(), sample.y).model;
  for (const auto& [solver, name] :
       {std::pair{Solver::cholesky, "cholesky"}, {Solver::qr, "qr"}, {Solver::svd, "svd"}}) {
    const auto [model, summary] = fit(context(), LeastSquares{.solver = solver}, sample.x(), sample.y);
    EXPECT_EQ(summary.solver, name);
    EXPECT_LE(distance(model.coefficients(), expected.coefficients()), 1e-16);
  }
  for (Index i = 0; i < sample.rows; ++i) {
    const double a = sample.values[3 * i] = std::round(1000 * sample.values[3 * i]);
    const double b = sample.values[(3 * i) + 1] = a + std::ldexp(std::round(9 * sample.values[(3 * i) + 1]), -28);
    sample.y[i] = (2 * a) - b;  // exactly
  }
  const auto [model, summary] = fit(context(), LeastSquares{.solver = Solver::cholesky}, sample.x(), sample.y);
  EXPECT_GT(summary.condition, 1e10);
  EXPECT_THAT(summary.warnings, testing::ElementsAre(testing::HasSubstr("so qr was used")));
  EXPECT_LE(distance(model.coefficients(), std::vector{2.0, -1.0, 0.0}), 1e-13);
}

TEST_P(Regression, DependentTermsAreNamedAndTakeTheLeastNorm) {
  Sample sample = noise(50, 4);
  for (Index i = 0; i < 50; ++i) {
    sample.values[(4 * i) + 2] = sample.values[4 * i] + sample.values[(4 * i) + 1];
    sample.y[i] = 5 + (3 * sample.values[4 * i]);
  }
  const auto [model, summary] = fit(context(), LeastSquares{}, {sample.x(), {"a", "b", "total", "d"}}, sample.y);
  EXPECT_EQ(summary.rank, 4);
  EXPECT_THAT(summary.warnings, testing::ElementsAre(testing::HasSubstr(R"("a", "b", "total" are dependent)")));
  EXPECT_LE(distance(model.coefficients(), std::vector{2.0, -1.0, 1.0, 0.0}), 1e-13);

  const std::vector<double> wide{1, 2, 2};
  const auto one_row = fit(context(), LeastSquares{.intercept = false}, as_row(wide), std::vector{18.0});
  EXPECT_LE(distance(one_row.model.coefficients(), std::vector{2.0, 4.0, 4.0}), 1e-14);
  EXPECT_THAT(one_row.summary.warnings, testing::ElementsAre(testing::HasSubstr("more terms than rows")));
}

TEST_P(Regression, PowersOfAFloatColumnAreNotDependentAndARepeatedTermCountsOnce) {
  std::vector<float> years(35);
  std::vector<double> y(35);
  for (int k = 0; k < 35; ++k) std::tie(years[k], y[k]) = std::pair{1990 + k, std::pow(k - 17, 3)};
  const auto [model, summary] =
      fit(context(), LeastSquares{{"linear", {"x1^2", "x1^3", "X1 ^ 2"}}}, VectorView(years).as_column(), y);
  EXPECT_EQ(summary.rank, 4);
  EXPECT_THAT(summary.warnings, testing::ElementsAre(testing::HasSubstr("a term already")));
  EXPECT_NEAR(model.coefficients()[2], 1, 1e-13);
}

TEST_P(Regression, SeveralTargetsAreEachFittedAsAlone) {
  const Sample sample = noise(100, 2);
  const Sample targets = noise(100, 3, 2);
  const LeastSquares options{.basis = "poly:2", .ridge = 0.5};
  const auto [model, summary] = fit(context(), options, sample.x(), targets.x());
  const std::vector<double> predicted = predict(context(), model, sample.x());
  for (Index k = 0; k < 3; ++k) {
    const auto alone = fit(context(), options, sample.x(), some_columns(targets.x(), k, 1));
    EXPECT_LE(distance(model.coefficients(k), alone.model.coefficients()), 1e-15);
    EXPECT_NEAR(summary.targets[k].rss, alone.summary.rss, 1e-13);
    EXPECT_NEAR(predicted[(Index{3} * 9) + k], predict(context(), alone.model, sample.x())[9], 1e-15);
  }
}

TEST(Dependence, ShowsThroughTheRoundingOfManyRepeatedValues) {
  Context context("cpu", {.threads = 1});
  Sample sample = noise(1'000'000, 2);
  for (const Index ones : {73'100, 146'200, 219'300, 292'400, 365'500, 438'600}) {
    for (Index i = 0; i < sample.rows; ++i) {
      sample.values[2 * i] = i < ones ? 1 : 0;
      sample.values[(2 * i) + 1] = i < ones ? 0 : 1;
    }
    EXPECT_EQ(fit(context, LeastSquares{}, sample.x(), sample.y).summary.rank, 2) << ones;
  }
}

TEST_P(Regression, AConstantTargetHasNoRSquared) {
  const std::vector<double> y(9, 0.1);
  const auto [model, summary] = fit(context(), LeastSquares{}, noise(9, 2).x(), y);
  EXPECT_EQ(model.intercept(), 0.1);
  EXPECT_EQ(summary.rss, 0);
  EXPECT_TRUE(std::isnan(summary.r_squared));
}

TEST_P(Regression, ObeysAStop) {
  const Sample sample = noise(20000, 2);
  std::stop_source source;
  const Control control{[&](const Progress& /*progress*/) { source.request_stop(); }, source.get_token()};
  Context limited = open({.threads = 1, .memory = 1 << 20});
  EXPECT_THROW(fit(limited, LeastSquares{}, sample.x(), sample.y, control), Cancelled);
  EXPECT_EQ(fit(limited, LeastSquares{}, sample.x(), sample.y).summary.rank, 3);
}

TEST(RegressionInput, FaultsAreNamed) {
  Context context("cpu");
  Sample sample = noise(200, 100);
  const auto fitting = [&](const std::string& basis) {
    return [&, basis] { fit(context, LeastSquares{.basis = basis}, sample.x(), sample.y); };
  };
  for (const char* basis : {"poly", "poly:0", "poly:2.5", "poly:101", "cubic", ""}) {
    EXPECT_THAT(fitting(basis), fails_with<OptionError>("basis"));
  }
  EXPECT_THAT(fitting("poly:12"), fails_with("4.41", "terms", "memory"));
  EXPECT_THAT([&] { fit(context, LeastSquares{}, sample.x(), std::vector<std::string>(200, "red")); },
              fails_with("text"));
  sample.y[7] = HUGE_VAL;
  EXPECT_THAT(fitting("linear"), fails_with("y(7, 0) is inf"));
}

// Every row is the same memory, so the view is huge and the test is not.
TEST(RegressionInput, AGramMatrixBeyondMemoryIsRefusedBeforeAnyPass) {
  Context context("cpu");
  const std::vector<double> row(100);
  constexpr Index rows = Index{1} << 40;
  EXPECT_THAT(
      [&] {
        fit(context, LeastSquares{.basis = "poly:5"}, MatrixView::strided(row.data(), rows, 100, 0, 1),
            VectorView(row.data(), rows, 0));
      },
      fails_with("iB of memory"));
}

}  // namespace
}  // namespace gramian::test
