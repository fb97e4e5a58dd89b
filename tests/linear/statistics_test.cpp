// What a statistician reads, and the models beside least squares, against other libraries.
#include "support/devices.hpp"
#include "support/peers.hpp"
#include "support/reference.hpp"

namespace gramian::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class AgainstPeers : public OnDevice {
 protected:
  const Sample sample = peer_sample();
  const std::vector<double> weights = peer_answer("weights");

  static std::vector<double> labels(double classes) {
    std::vector<double> all = peer_answer("labels");
    for (double& label : all) label = std::min(label, classes - 1);
    return all;
  }
  static std::vector<double> table(const LeastSquaresSummary& summary) {
    std::vector<Estimate> estimates = summary.estimates;
    estimates.insert(estimates.begin(), summary.intercept);
    std::vector<double> all;
    for (const Estimate& e : estimates) all.insert(all.end(), {e.value, e.standard_error, e.t, e.p, e.lower, e.upper});
    return all;
  }
};
GRAMIAN_ON_EVERY_DEVICE(AgainstPeers);

TEST_P(AgainstPeers, TheTableAndIntervalsAreThoseOfStatsmodels) {
  const Targets y = Targets(sample.y).with_weights(weights);
  for (const Solver solver : {Solver::cholesky, Solver::qr, Solver::svd}) {
    const auto [model, summary] =
        fit(context(), LeastSquares{.solver = solver, .precision_weights = true}, sample.x(), y);
    EXPECT_LE(distance(table(summary), peer_answer("table")), 1e-11);
    EXPECT_NEAR(summary.r_squared, peer_answer("r_squared")[0], 1e-14);
    std::vector<double> ends;
    for (const Interval& each : prediction_intervals(context(), model, sample.x(), 0.9)) {
      ends.insert(ends.end(), {each.lower, each.upper});
    }
    EXPECT_LE(distance(ends, peer_answer("intervals")), 1e-11);
  }
  EXPECT_NEAR(fit(context(), LeastSquares{.intercept = false}, sample.x(), y).summary.r_squared,
              peer_answer("r_squared")[1], 1e-14);
}

TEST_P(AgainstPeers, RidgeAndKernelRidgeAreThoseOfScikitLearn) {
  const Model ridge = fit(context(), LeastSquares{.scale = Scale::standard, .ridge = 3}, sample.x(), sample.y).model;
  EXPECT_LE(distance(ridge.coefficients(), peer_answer("ridge")), 1e-12);
  const Targets y = Targets(sample.y).with_weights(weights);
  const Model kernel = fit(context(), KernelRidge{Laplacian{0.2}, 0.5}, sample.x(), y).model;
  EXPECT_LE(distance(predict(context(), kernel, sample.x()), peer_answer("kernel ridge")), 1e-11);
  Context limited = open({.memory = 20'000});
  EXPECT_THAT([&] { fit(limited, KernelRidge{.solver = Solver::cholesky}, sample.x(), y); },
              fails_with("28.12 KiB", "`solver`"));
  EXPECT_EQ(fit(limited, KernelRidge{}, sample.x(), y).summary.solver, "iterative");
}

TEST_P(AgainstPeers, LogisticRegressionAndLdaAreThoseOfScikitLearn) {
  for (const int classes : {2, 3}) {
    const std::vector<double> y = labels(classes);
    const auto expect = [&](const Fit<ClassifierSummary>& result, const std::string& name) {
      EXPECT_TRUE(result.summary.converged);
      const std::vector<double> expected = peer_answer(name);
      EXPECT_LE(distance(probabilities(context(), result.model, sample.x()), expected), 1e-9) << name;
      EXPECT_LE(distance(RowPredictor(result.model).probabilities(sample.row(0)), std::span(expected).first(classes)),
                1e-9);
      const std::vector<double> predicted = predict(context(), result.model, sample.x());
      for (Index i = 0; i < sample.rows; ++i) {
        const std::span row = std::span(expected).subspan(i * classes, classes);
        EXPECT_EQ(predicted[i], std::ranges::max_element(row) - row.begin());
      }
    };
    for (const int ridge : {0, 2}) {
      expect(fit(context(), Logistic{.ridge = 1.0 * ridge}, sample.x(), Targets(y).with_weights(weights)),
             "logistic " + std::to_string(classes) + " " + std::to_string(ridge));
    }
    expect(fit(context(), Lda{}, sample.x(), y), "lda " + std::to_string(classes));
  }
}

TEST_P(AgainstPeers, SeparableClassesHaveNoFiniteLogisticAnswer) {
  const std::vector<double> x{1, 2, 3, 3, 4, 5};
  for (const std::vector<int>& y : {std::vector{0, 0, 0, 0, 1, 1}, {0, 0, 0, 1, 1, 1}, {0, 1, 0, 1, 2, 2}}) {
    const auto summary = fit(context(), Logistic{}, VectorView(x).as_column(), y).summary;
    EXPECT_FALSE(summary.converged);
    EXPECT_THAT(summary.warnings, ElementsAre(HasSubstr("no finite answer")));
    EXPECT_TRUE(fit(context(), Logistic{.ridge = 1e-3}, VectorView(x).as_column(), y).summary.converged);
  }
}

TEST_P(AgainstPeers, AFarRowOnItsOwnSideLeavesLogisticRegressionAlone) {
  std::vector<double> x = peer_answer("y");
  std::vector<double> y = labels(2);
  const double slope = fit(context(), Logistic{}, VectorView(x).as_column(), y).model.coefficients()[0];
  x.push_back(0);
  y.push_back(slope > 0 ? 1 : 0);
  for (const double far : {1e7, 1e9}) {
    x.back() = far;
    const auto [model, summary] = fit(context(), Logistic{.tol = 1e-3}, VectorView(x).as_column(), y);
    EXPECT_TRUE(summary.converged) << far;
    EXPECT_NEAR(model.coefficients()[0], slope, 1e-4) << far;
  }
  // The other rows' curvature is now lost in the rounding of this one's, and the fit says that it fell short.
  x.back() = 1e11;
  EXPECT_FALSE(fit(context(), Logistic{.tol = 1e-3}, VectorView(x).as_column(), y).summary.converged);
}

TEST_P(AgainstPeers, AWeightEqualsRepeatsOfItsRowInEveryKind) {
  Sample weighted = sample;
  weighted.y = labels(3);
  std::vector<double> counts = weights;
  counts[7] = 0;
  weighted.values[22] = NAN;  // in that row
  Sample repeated{0, 3, {}, {}};
  for (Index i = 0; i < sample.rows; ++i) {
    for (int copy = 0; copy < counts[i]; ++copy, ++repeated.rows) {
      repeated.values.insert(repeated.values.end(), &sample.values[3 * i], &sample.values[3 * i] + 3);
      repeated.y.push_back(weighted.y[i]);
    }
  }
  const auto expect_same = [&](const auto& options) {
    const auto ours = fit(context(), options, weighted.x(), Targets(weighted.y).with_weights(counts));
    const auto theirs = fit(context(), options, repeated.x(), repeated.y);
    EXPECT_LE(distance(decision_values(context(), ours.model, sample.x()),
                       decision_values(context(), theirs.model, sample.x())),
              1e-6)
        << ours.model.kind();
    return std::pair{ours.summary, theirs.summary};
  };
  const auto [ours, theirs] = expect_same(LeastSquares{.basis = "spline:3+gaussian:2", .scale = Scale::standard});
  EXPECT_LE(distance(table(ours), table(theirs)), 1e-8);
  expect_same(KernelRidge{.scale = Scale::standard});
  expect_same(Logistic{.basis = "nystrom:5", .scale = Scale::range, .ridge = 1});
  expect_same(Lda{});
  expect_same(Svc{.tol = 1e-8, .scale = Scale::standard});
}

}  // namespace
}  // namespace gramian::test
