#include <rapidcheck.h>

#include "support/devices.hpp"
#include "svm/kkt.hpp"

namespace gramian::test {
namespace {

using Classifier = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(Classifier);

void expect_optimal(const Fit<SvmSummary>& result, const Svc& options, const Sample& sample) {
  const Optimality truth = optimality(result.model, options, sample);
  EXPECT_TRUE(result.summary.converged);
  EXPECT_LE(truth.violation, options.tol);
  EXPECT_NEAR(result.summary.kkt_violation, truth.violation, options.tol / 100);
  EXPECT_LE(truth.infeasibility, 1e-11);
  EXPECT_LE(truth.intercept_error, options.tol);
  EXPECT_NEAR(result.summary.objective, truth.objective, 2e-5 * std::abs(truth.objective));
}

TEST_P(Classifier, TwoPointsHaveTheTextbookAnswer) {
  const std::vector<double> x{1, 1, 4, 5};
  const auto [model, summary] =
      fit(context(), Svc{.kernel = Linear{}, .cost = 100}, MatrixView::by_rows(x.data(), 2, 2), std::vector{-1, 1});
  // They are 5 apart, so w = 2(3, 4)/25.
  EXPECT_LE(distance(model.coefficients(), std::vector{0.24, 0.32}), 1e-6);
  EXPECT_NEAR(model.intercept(), -1.56, 1e-6);
  EXPECT_NEAR(summary.margin.value_or(0), 2.5, 1e-6);
  EXPECT_NEAR(summary.objective, -0.08, 1e-7);
  EXPECT_NEAR(summary.duality_gap, 0, 1e-3);
  EXPECT_THAT(model.support_rows(), testing::ElementsAre(0, 1));
  EXPECT_THAT(summary.brief(), testing::HasSubstr("svc on " + context().device() + ": converged"));
}

TEST_P(Classifier, RandomProblemsMeetTheKktConditions) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = GetParam() != "cpu" ? 16 : 100;
  const auto any = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); };
  const auto property = [&] {
    const Index classes = any(2, 4);
    const Sample sample = blobs(classes + any(0, 150), any(1, 9), classes, any(0, 20) / 10.0, any(1, 1000));
    const Svc options{.kernel = every_kernel(sample.columns)[any(0, 4)],
                      .cost = std::pow(10, any(-2, 2)),
                      .tol = std::pow(10, -any(2, 7))};
    const auto result = fit(context(), options, sample.x(), sample.y);
    const Optimality truth = optimality(result.model, options, sample);
    RC_ASSERT(result.summary.converged);
    RC_ASSERT(truth.violation <= options.tol);
    RC_ASSERT(truth.infeasibility <= 1e-11);
    RC_ASSERT(truth.intercept_error <= 1.01 * options.tol);
  };
  const auto outcome = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream account;
  rc::detail::printResultMessage(outcome, account);
  EXPECT_TRUE(outcome.is<rc::detail::SuccessResult>()) << account.str();
}

// Large enough for many rounds, and on the CPU for shrinking.
TEST_P(Classifier, ALargerProblemIsOptimalAndRepeatsBitForBit) {
  const Sample sample = blobs(2500, 4, 2, 1);
  const Svc options{.kernel = Rbf{1.0}, .cost = 5};
  const auto result = fit(context(), options, sample.x(), sample.y);
  expect_optimal(result, options, sample);
  Context fresh = open({});
  EXPECT_EQ(fit(fresh, options, sample.x(), sample.y).model.to_bytes(), result.model.to_bytes());
}

TEST_P(Classifier, WideAndSparseDataAreOptimal) {
  for (const Sample& sample : {blobs(400, 140, 2, 0.1), thinned(blobs(400, 60, 3, 1))}) {
    const Svc options{.kernel = Rbf{0.02}, .cost = 10};
    expect_optimal(fit(context(), options, sample.x(), sample.y), options, sample);
  }
}

TEST_P(Classifier, ManyClassesRunInWavesWhenMemoryIsShort) {
  const Sample sample = blobs(400, 3, 5, 1);
  const Svc options{.kernel = Rbf{0.5}};
  Context limited = open({.memory = 100 << 10});
  const auto result = fit(limited, options, sample.x(), sample.y);
  EXPECT_EQ(result.model.outputs(), 10);
  expect_optimal(result, options, sample);
}

TEST_P(Classifier, GoesOnInFloat64WhereFloat32IsTooCoarse) {
  const Sample sample = blobs(120, 2, 2, 0.8);
  const Svc options{.kernel = Rbf{2.0}, .cost = 1000, .tol = 1e-8};
  expect_optimal(fit(context(), options, sample.x(), sample.y), options, sample);
}

TEST_P(Classifier, NeitherAnOffsetNorAnExtremeScaleChangesTheAnswer) {
  const Sample sample = blobs(80, 3, 2, 0.8);
  const double expected = fit(context(), Svc{.kernel = Rbf{1.0}, .tol = 1e-6}, sample.x(), sample.y).summary.objective;
  for (const auto& [offset, scale] : {std::pair{1e8, 1.0}, {0.0, 1e-60}, {0.0, 1e60}}) {
    Sample moved = sample;
    for (double& value : moved.values) value = offset + (scale * value);
    const Svc options{.kernel = Rbf{1 / (scale * scale)}, .tol = 1e-6};
    EXPECT_NEAR(fit(context(), options, moved.x(), moved.y).summary.objective, expected, 1e-5);
  }
}

TEST_P(Classifier, EqualRowsWithOppositeLabelsEndAtTheirBounds) {
  const std::vector<double> x(6, 3.0);
  const auto summary =
      fit(context(), Svc{.cost = 2}, MatrixView::by_rows(x.data(), 6, 1), std::vector{0, 1, 0, 1, 0, 1}).summary;
  EXPECT_TRUE(summary.converged);
  EXPECT_DOUBLE_EQ(summary.objective, -12);
  EXPECT_FALSE(summary.margin);
}

TEST_P(Classifier, AnEarlyStopGivesAUsableModelAndTheReason) {
  const Sample sample = blobs(300, 3, 2, 0.1);
  const Svc options{.kernel = Rbf{5.0}, .cost = 1e4, .max_seconds = 1e-9};
  const auto [model, summary] = fit(context(), options, sample.x(), sample.y);
  EXPECT_FALSE(summary.converged);
  EXPECT_THAT(summary.warnings, testing::ElementsAre(testing::HasSubstr("max_seconds")));
  EXPECT_NEAR(summary.kkt_violation, optimality(model, options, sample).violation, 1e-8);
  EXPECT_EQ(predict(context(), model, sample.x()).size(), 300);
}

TEST_P(Classifier, AToleranceBelowRoundingIsNotClaimed) {
  const Sample sample = blobs(30, 2, 2, 0.5);
  const auto summary = fit(context(), Svc{.tol = 1e-30}, sample.x(), sample.y).summary;
  EXPECT_FALSE(summary.converged);
  EXPECT_THAT(summary.warnings, testing::ElementsAre(testing::HasSubstr("float64")));
  EXPECT_LE(summary.kkt_violation, 1e-12);
}

TEST_P(Classifier, ReportsProgressAndObeysAStop) {
  const Sample sample = blobs(200, 3, 3, 0.5);
  std::vector<double> fractions;
  fit(context(), Svc{}, sample.x(), sample.y,
      {.on_progress = [&](const Progress& p) { fractions.push_back(p.fraction); }});
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_THAT(fractions, testing::AllOf(testing::Each(testing::Le(1)), testing::Contains(testing::Gt(0.5))));

  std::stop_source source;
  int calls = 0;
  const auto stop_at_once = [&](const Progress& /*progress*/) { calls += source.request_stop() ? 1 : 100; };
  EXPECT_THROW(fit(context(), Svc{}, sample.x(), sample.y, {stop_at_once, source.get_token()}), Cancelled);
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(fit(context(), Svc{}, sample.x(), sample.y).summary.converged);
}

TEST(ClassifierInput, GammaFollowsItsRules) {
  Context context("cpu");
  const std::vector<double> x{0, 2, 4, 6};  // a variance of 5
  const auto gamma = [&](GammaRule rule) {
    return fit(context, Svc{.kernel = Rbf{rule}}, MatrixView::by_rows(x.data(), 2, 2), std::vector{0, 1}).summary.gamma;
  };
  EXPECT_EQ(gamma(GammaRule::scale), 0.1);
  EXPECT_EQ(gamma(GammaRule::automatic), 0.5);
}

TEST(ClassifierInput, FaultsAreNamed) {
  Context context("cpu");
  Sample sample = blobs(2000, 2, 2, 1);
  const auto fitting = [&](const Svc& options, const Targets& y) {
    return [&, options, y] { fit(context, options, sample.x(), y); };
  };
  EXPECT_THAT(fitting({.cost = 0}, sample.y), fails_with<OptionError>("cost"));
  EXPECT_THAT(fitting({.tol = NAN}, sample.y), fails_with<OptionError>("tol"));
  EXPECT_THAT(fitting({.kernel = Rbf{-1.0}}, sample.y), fails_with<OptionError>("gamma"));
  EXPECT_THAT(fitting({.kernel = Poly{.degree = 0}}, sample.y), fails_with<OptionError>("degree"));
  EXPECT_THAT(fitting({.kernel = Poly{900, 10.0}}, sample.y), fails_with("overflow"));
  EXPECT_THAT(fitting({}, std::vector{0, 1}), fails_with("2000 rows", "y has 2"));
  EXPECT_THAT(fitting({}, std::vector(2000, 7)), fails_with("class \"7\""));
  const std::vector<double> continuous = uniform(2000, 1);
  EXPECT_THAT(fitting({}, continuous), fails_with("least-squares"));
  sample.values[11] = NAN;
  EXPECT_THAT(fitting({}, sample.y), fails_with("x(5, 1) is nan"));
}

}  // namespace
}  // namespace gramian::test
