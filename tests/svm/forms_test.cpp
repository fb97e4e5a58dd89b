// The hard margin, weights, calibration, warm starts and limits.
#include "support/devices.hpp"
#include "svm/kkt.hpp"

namespace gramian::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Machines = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(Machines);

constexpr std::array solvers{SvmSolver::decomposition, SvmSolver::interior_point};

TEST_P(Machines, TheHardMarginBisectsTheShortestSegment) {
  // An edge on x = 0, and a vertex at (3, 1).
  const std::vector<double> x{0, 0, 0, 4, -2, 1, 3, 1, 5, 0, 6, 7};
  for (const SvmSolver solver : solvers) {
    const auto [model, summary] = fit(context(), HardMargin{.tol = 1e-9, .solver = solver},
                                      MatrixView::by_rows(x.data(), 6, 2), std::vector{0, 0, 0, 1, 1, 1});
    EXPECT_LE(distance(summary.closest_points[0], std::array{0.0, 1.0}), 1e-7);
    EXPECT_LE(distance(summary.closest_points[1], std::array{3.0, 1.0}), 1e-7);
    EXPECT_LE(distance(model.coefficients(), std::array{2.0 / 3, 0.0}), 1e-7);
    EXPECT_NEAR(model.intercept(), -1, 1e-7);
    EXPECT_NEAR(summary.margin.value_or(0), 1.5, 1e-7);
    EXPECT_NEAR(summary.objective, -2.0 / 9, 1e-7);
  }
}

TEST_P(Machines, AHardMarginHoldsEveryRowOutsideOrIsRefused) {
  Sample sample = blobs(60, 3, 2, 0.3);
  for (const SvmSolver solver : solvers) {
    EXPECT_THAT([&] { fit(context(), HardMargin{.solver = solver}, sample.x(), sample.y); },
                fails_with("overlap", "svc"));
  }
  const Rbf kernel{3.0, 2};
  const Model model = fit(context(), HardMargin{kernel}, sample.x(), sample.y).model;
  double least = HUGE_VAL;
  for (Index i = 0; i < sample.rows; ++i)
    least = std::min(least, ((2 * sample.y[i]) - 1) * decision_of(model, kernel, 0, sample.x(), i));
  EXPECT_NEAR(least, 1, 1e-3);
  std::copy_n(sample.values.begin(), 3, &sample.values[9]);
  EXPECT_THAT([&] { fit(context(), HardMargin{kernel}, sample.x(), sample.y); }, fails_with("rows 1 and 4 are equal"));
}

// A limit on the steps turns screening off, so the second fit of each pair solves for all the rows.
TEST_P(Machines, ScreeningManyRowsGivesTheAnswerForAll) {
  Sample sample = blobs(GetParam() == "cpu" ? 12'000 : 4200, 3, 2, 0.7);
  for (double& value : sample.values) value += 50;
  Context cpu("cpu");
  const auto expect_same = [&](auto options) {
    options.kernel = Linear{};
    const auto screened = fit(context(), options, sample.x(), sample.y);
    options.max_iterations = 300;
    const auto whole = fit(cpu, options, sample.x(), sample.y);
    EXPECT_TRUE(screened.summary.converged) << whole.summary.kind;
    EXPECT_NE(screened.summary.iterations, whole.summary.iterations) << whole.summary.kind;
    EXPECT_NEAR(screened.summary.objective / whole.summary.objective, 1, 1e-7) << whole.summary.kind;
    const MatrixView few = sample.x().slice(0, 50);
    EXPECT_LE(distance(decision_values(cpu, screened.model, few), decision_values(cpu, whole.model, few)), 1e-3);
  };
  expect_same(Svc{});
  if (GetParam() != "cpu") return;
  expect_same(Svc{.basis = "nystrom:12"});
  expect_same(NuSvc{.nu = 0.7});
  expect_same(Svr{});
  expect_same(NuSvr{});
}

TEST_P(Machines, TheInteriorPointTakesUnscaledColumnsAndStreams) {
  Sample sample = blobs(400, 3, 2, 0.7);
  for (Index i = 0; i < sample.rows; ++i) {
    sample.values[3 * i] = 1e4 * (5 + sample.values[3 * i]);
    sample.values[(3 * i) + 1] *= 1e-2;
  }
  const auto [model, summary] = fit(context(), Svc{Linear{}, 100}, sample.x(), sample.y);
  EXPECT_EQ(summary.solver, "interior-point");
  const std::vector<double> f = decision_values(context(), model, sample.x());
  double primal = 0;
  for (const double w : model.coefficients()) primal += w * w / 2;
  for (Index i = 0; i < sample.rows; ++i) primal += 100 * std::max(1 - (((2 * sample.y[i]) - 1) * f[i]), 0.0);
  EXPECT_NEAR(primal / -summary.objective, 1, 1e-7);

  const Svc approximate{.kernel = Linear{}, .basis = "nystrom:30", .scale = Scale::standard};
  Context limited = open({.memory = 160 << 10});
  const auto streamed = fit(limited, approximate, sample.x(), sample.y);
  Svc whole = approximate;
  whole.solver = SvmSolver::decomposition;
  whole.tol = 1e-7;
  EXPECT_TRUE(streamed.summary.converged);
  EXPECT_LE(distance(decision_values(context(), streamed.model, sample.x()),
                     decision_values(context(), fit(context(), whole, sample.x(), sample.y).model, sample.x())),
            1e-4);
}

TEST_P(Machines, ClassWeightsMultiplyRowWeights) {
  const Sample sample = blobs(62, 2, 3, 1);
  std::vector<double> weights(sample.rows);
  std::ranges::transform(sample.y, weights.begin(),
                         [](double label) { return std::array{2.0, 0.0, 1.0}[static_cast<Index>(label)]; });
  const ClassWeights by_label{.by_label = {{"0.0", 2}, {"1", 0}}};
  const auto expect_same = [&](auto options) {
    options.tol = 1e-8;
    const Model by_row = fit(context(), options, sample.x(), Targets(sample.y).with_weights(weights)).model;
    options.class_weights = by_label;
    const Model by_class = fit(context(), options, sample.x(), sample.y).model;
    EXPECT_THAT(by_row.classes(), ElementsAre("0", "2"));
    EXPECT_LE(
        distance(decision_values(context(), by_class, sample.x()), decision_values(context(), by_row, sample.x())),
        1e-6);
  };
  expect_same(Svc{Rbf{1.0}});
  expect_same(NuSvc{Rbf{1.0}, 0.6});
  EXPECT_THAT([&] { fit(context(), NuSvc{Rbf{}, 0.7, by_label}, sample.x(), sample.y); },
              fails_with("infeasible", "0.645"));
  EXPECT_TRUE(fit(context(), NuSvc{Rbf{}, 1, {.balanced = true}}, sample.x(), sample.y).summary.converged);
  EXPECT_THAT([&] { fit(context(), Svc{.class_weights = {.by_label = {{"7", 2}}}}, sample.x(), sample.y); },
              fails_with("class \"7\""));
}

TEST_P(Machines, CalibrationFindsTheTrueOddsAndPredictsTheLikeliestClass) {
  // A class's log-odds against the one before are 4x.
  Sample sample = noise(900, 1);
  const auto truth = [](double x) {
    std::array p{1.0, std::exp(4 * x), std::exp(8 * x)};
    for (const double total = p[0] + p[1] + p[2]; double& share : p) share /= total;
    return p;
  };
  for (Index i = 0; i < sample.rows; ++i) {
    const std::array p = truth(sample.values[i]);
    const double draw = (sample.y[i] + 1) / 2;
    sample.y[i] = draw < p[0] ? 0 : draw < p[0] + p[1] ? 1 : 2;
  }
  const Model model = Model::from_bytes(
      fit(context(), Svc{.kernel = Linear{}, .probability = true}, sample.x(), sample.y).model.to_bytes());
  const std::vector<double> shares = probabilities(context(), model, sample.x());
  const std::vector<double> labels = predict(context(), model, sample.x());
  RowPredictor predictor(model);
  for (Index i = 0; i < sample.rows; ++i) {
    const std::span row = std::span(shares).subspan(3 * i, 3);
    ASSERT_LE(distance(row, truth(sample.values[i])), 0.1);  // three deviations of the estimate
    ASSERT_EQ(labels[i], std::ranges::max_element(row) - row.begin());
    ASSERT_LE(distance(predictor.probabilities(sample.row(i)), row), 1e-12);
  }
}

TEST_P(Machines, AStoppedFitGoesOnFromItsModel) {
  const Sample sample = blobs(300, 3, 2, 0.5);
  const auto expect_resumed = [&](auto options) {
    const auto whole = fit(context(), options, sample.x(), sample.y);
    options.max_iterations = 1;
    const auto stopped = fit(context(), options, sample.x(), sample.y);
    EXPECT_THAT(stopped.summary.warnings, testing::Contains(HasSubstr("max_iterations")));
    options.max_iterations.reset();
    options.start = stopped.model;
    EXPECT_NEAR(fit(context(), options, sample.x(), sample.y).summary.objective / whole.summary.objective, 1, 1e-3);
    options.start = whole.model;
    EXPECT_LE(fit(context(), options, sample.x(), sample.y).summary.iterations, whole.summary.iterations / 10)
        << whole.model.kind();
  };
  expect_resumed(Svc{.cost = 10});
  expect_resumed(NuSvc{.nu = 0.8});
  expect_resumed(Svr{});
  expect_resumed(OneClass{});
}

TEST_P(Machines, TooLittleMemoryIsRefusedWithTheBytesNeeded) {
  const Sample sample = blobs(1000, 40, 2, 0.2);
  const Svc options{Rbf{0.05}};
  Context tiny = open({.memory = 100'000});
  EXPECT_THAT([&] { fit(tiny, options, sample.x(), sample.y); }, fails_with("200000 bytes", "`memory`"));
  Context enough = open({.memory = 200'000});  // with no room for a copy of the rows
  EXPECT_LE(optimality(fit(enough, options, sample.x(), sample.y).model, options, sample).violation, options.tol);
}

TEST_P(Machines, TheTraceEndsAtTheAnswer) {
  const Sample sample = blobs(300, 3, 3, 0.5);
  Progress last;
  const auto summary =
      fit(context(), Svc{}, sample.x(), sample.y, {[&](const Progress& round) { last = round; }}).summary;
  EXPECT_NEAR(last.objective.value_or(0) / summary.objective, 1, 1e-5);
  EXPECT_LE(last.violation.value_or(1), 1e-3);
}

}  // namespace
}  // namespace gramian::test
