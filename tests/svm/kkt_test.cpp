// Every formulation meets the KKT conditions, and the oracle that says so rejects what is wrong.
#include "svm/kkt.hpp"

#include "support/devices.hpp"

namespace gramian::test {
namespace {

using EveryFormulation = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(EveryFormulation);

Sample wavy(Index rows) {
  Sample sample = noise(rows, 2);
  for (Index i = 0; i < rows; ++i) sample.y[i] = std::sin(3 * sample.x()(i, 0)) + (sample.y[i] / 3);
  return sample;
}

// From 0.5 to 2.5, but for every seventh, which is 0.
std::vector<double> uneven_weights(Index rows) {
  std::vector<double> weights = uniform(rows, 9);
  for (Index i = 0; i < rows; ++i) weights[i] = i % 7 == 0 ? 0 : weights[i] + 1.5;
  return weights;
}

// Calls `use` with options and a sample that suits them. The classifiers get three classes.
template <class Use>
void for_each_formulation(const Kernel& kernel, const Use& use) {
  const Sample overlapping = blobs(75, 3, 3, 1);
  Sample off_centre = noise(60, 2);
  for (double& value : off_centre.values) value += 2;
  use(Svc{kernel, 3, {.balanced = true, .by_label = {{"1", 2}}}}, overlapping);
  use(NuSvc{kernel, 0.6, {.by_label = {{"2", 1.5}}}}, overlapping);
  use(HardMargin{kernel}, blobs(45, 3, 3, 6));
  use(Svr{kernel, 2, 0.15}, wavy(60));
  use(NuSvr{kernel, 2, 0.4}, wavy(60));
  use(OneClass{kernel, 0.3}, off_centre);
}

TEST_P(EveryFormulation, MeetsTheKktConditionsWithWeights) {
  for (const auto& [kernel, solver] : {std::pair<Kernel, SvmSolver>{Rbf{0.7}, SvmSolver::decomposition},
                                       {Linear{}, SvmSolver::decomposition},
                                       {Linear{}, SvmSolver::interior_point}}) {
    for_each_formulation(kernel, [&, chosen = solver](auto options, const Sample& sample) {
      options.tol = 1e-5;
      options.solver = chosen;
      const std::vector<double> weights = uneven_weights(sample.rows);
      const auto [model, summary] = fit(context(), options, sample.x(), Targets(sample.y).with_weights(weights));
      SCOPED_TRACE(summary.brief());
      const Optimality found = optimality(model, options, sample, weights);
      EXPECT_TRUE(summary.converged);
      EXPECT_TRUE(found.within(options.tol)) << summary.solver << ": " << found;
      EXPECT_NEAR(summary.objective, found.objective, 1e-4 * std::abs(found.objective));
    });
  }
}

TEST(KktOracle, RejectsAStoppedFitAChangedRowAndANan) {
  Context context("cpu");
  for_each_formulation(Rbf{0.7}, [&](auto options, const Sample& sample) {
    const Model model = fit(context, options, sample.x(), sample.y).model;
    SCOPED_TRACE(model.kind());
    EXPECT_TRUE(optimality(model, options, sample).within(options.tol));

    Sample changed = sample;
    for (double& value : changed.values) value += 0.2;
    EXPECT_GT(optimality(model, options, changed).violation, options.tol);

    // A row that is no support vector adds nothing to the objective, so its NaN is the easiest to lose.
    Index row = 0;
    while (std::ranges::binary_search(model.support_rows(), row)) ++row;
    ASSERT_LT(row, sample.rows);
    changed = sample;
    changed.values[row * sample.columns] = NAN;
    EXPECT_TRUE(std::isnan(optimality(model, options, changed).violation));
    EXPECT_FALSE(optimality(model, options, changed).within(HUGE_VAL));

    options.max_iterations = 1;
    EXPECT_GT(optimality(fit(context, options, sample.x(), sample.y).model, options, sample).violation, options.tol);
  });
}

TEST(KktOracle, RejectsTheAnswerToAnotherProblem) {
  Context context("cpu");
  const Rbf kernel{0.7};
  const auto expect_rejected = [&](const auto& solved, const auto& asked, const Sample& sample) {
    const Model model = fit(context, solved, sample.x(), sample.y).model;
    EXPECT_FALSE(optimality(model, asked, sample).within(asked.tol)) << model.kind();
    EXPECT_FALSE(optimality(model, solved, sample, uneven_weights(sample.rows)).within(solved.tol)) << model.kind();
  };
  const Sample classes = blobs(75, 3, 3, 1);
  expect_rejected(Svc{kernel, 1}, Svc{kernel, 1.1}, classes);
  expect_rejected(Svc{kernel, 1}, Svc{kernel, 0.9}, classes);
  expect_rejected(Svc{kernel}, Svc{kernel, 1, {.by_label = {{"2", 2}}}}, classes);
  expect_rejected(Svc{kernel}, HardMargin{kernel}, classes);
  expect_rejected(OneClass{kernel, 0.3}, OneClass{kernel, 0.31}, classes);
  expect_rejected(Svr{kernel, 1, 0.1}, Svr{kernel, 1, 0.11}, wavy(60));
  for (const double nu : {0.45, 0.55}) {
    expect_rejected(NuSvc{kernel, 0.5}, NuSvc{kernel, nu}, classes);
    expect_rejected(NuSvr{kernel, 1, 0.5}, NuSvr{kernel, 1, nu}, wavy(60));
  }
}

TEST(KktOracle, FindsAnInterceptThatIsOff) {
  Context context("cpu");
  const Sample sample = wavy(60);
  Sample raised = sample;
  for (double& y : raised.y) y += 0.25;
  const auto expect_found = [&](const auto& options) {
    const Optimality found = optimality(fit(context, options, sample.x(), sample.y).model, options, raised);
    EXPECT_LE(found.violation, options.tol);
    EXPECT_NEAR(found.intercept_error, 0.25, options.tol);
  };
  expect_found(Svr{Rbf{0.7}});
  expect_found(NuSvr{Rbf{0.7}});
}

}  // namespace
}  // namespace gramian::test
