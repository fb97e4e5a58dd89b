#include "model/metrics.hpp"
#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Searching : public OnDevice {
 protected:
  static constexpr Index folds = 4;

  // Each fold is a run of rows, so that the test can cut it out and fit the rest.
  template <class Options, class Set>
  void expect_one_by_one(const Options& base, Search search, const Sample& sample, double tolerance, const Set& set) {
    const Index size = sample.rows / folds;
    for (Index i = 0; i < sample.rows; ++i)
      search.groups.push_back(std::floor(static_cast<double>(i) / static_cast<double>(size)));
    search.groups_are_folds = true;
    const Tuning tuning = tune(context(), base, search, sample.x(), sample.y);
    Context cpu("cpu");
    for (const Trial& trial : tuning.results) {
      Options options = base;
      set(options, [&](const char* name) { return std::get<double>(trial.options.at(name)); });
      std::vector<double> scores;
      for (Index fold = 0; fold < folds; ++fold) {
        Sample rest = sample;
        rest.rows -= size;
        rest.values.erase(rest.values.begin() + (fold * size * sample.columns),
                          rest.values.begin() + ((fold + 1) * size * sample.columns));
        rest.y.erase(rest.y.begin() + (fold * size), rest.y.begin() + ((fold + 1) * size));
        const Model model = fit(cpu, options, rest.x(), rest.y).model;
        scores.push_back(score(model, predict(cpu, model, sample.x().slice(fold * size, size)),
                               VectorView(&sample.y[fold * size], size)));
      }
      EXPECT_LE(distance(trial.fold_scores, scores), tolerance) << tuning.model.kind();
    }
    EXPECT_EQ(fit(context(), std::get<Options>(tuning.best_options), sample.x(), sample.y).model.to_bytes(),
              tuning.model.to_bytes());
  }
};
GRAMIAN_ON_EVERY_DEVICE(Searching);

TEST_P(Searching, ScoresAreThoseOfFitsMadeOneByOne) {
  const Sample classes = blobs(96, 2, 3, 1);
  Sample curve = noise(64, 2);
  for (Index i = 0; i < curve.rows; ++i) curve.y[i] = (curve.y[i] / 4) + std::sin(3 * curve.x()(i, 0));
  const auto cost_and_gamma = [](auto& options, auto value) {
    std::tie(options.cost, options.kernel) = std::pair{value("cost"), Rbf{value("gamma")}};
  };
  const auto ridge = [](auto& options, auto value) { options.ridge = value("ridge"); };
  const Search grid{.cost = {5, 0.05, 0.5}, .gamma = {0.3, 3}};
  expect_one_by_one(Svc{.tol = 1e-7}, grid, classes, 1e-15, cost_and_gamma);
  expect_one_by_one(Svc{.tol = 1e-7, .scale = Scale::standard}, {.cost = {1, 3}, .gamma = {1}}, classes, 1e-15,
                    cost_and_gamma);
  expect_one_by_one(NuSvr{.tol = 1e-7}, {.cost = {0.1, 1}, .gamma = {2}}, curve, 1e-5, cost_and_gamma);
  expect_one_by_one(Svr{Linear{}}, {.epsilon = {0.1, 0.3}}, curve, 1e-5,
                    [](Svr& options, auto value) { options.epsilon = value("epsilon"); });
  expect_one_by_one(LeastSquares{"spline:4", Scale::standard}, {.ridge = {0, 1e-12, 0.1, 10}}, curve, 1e-8, ridge);
  expect_one_by_one(Logistic{}, {.ridge = {0.1, 100}}, classes, 1e-15, ridge);
}

TEST_P(Searching, AWarmPathScoresAsColdFitsDo) {
  Sample plane = noise(32, 3);
  for (Index i = 0; i < plane.rows; ++i) plane.y[i] = (plane.y[i] / 4) + plane.x()(i, 0);
  expect_one_by_one(LeastSquares{.gap = 1e-12}, {.lasso = {1, 100, 0.1}}, plane, 1e-5,
                    [](LeastSquares& options, auto value) { options.lasso = value("lasso"); });
  expect_one_by_one(Svr{.kernel = Linear{}, .gap = 1e-12, .loss = Loss::squared_hinge}, {.cost = {3, 0.1}}, plane, 1e-5,
                    [](Svr& options, auto value) { options.cost = value("cost"); });
}

// The CPU then shares lines of the kernel matrix among the folds.
TEST_P(Searching, ScoresAreTheSameWithManyFeatures) {
  for (const Index columns : {20, 130}) {
    Sample sample = noise(GetParam() != "cpu" ? 40 : 600, columns);
    for (Index i = 0; i < sample.rows; ++i) sample.y[i] = (sample.y[i] / 20) + sample.x()(i, 0);
    expect_one_by_one(Svr{.kernel = Rbf{0.002}, .epsilon = 0.2, .tol = 1e-6}, {.cost = {1, 30}}, sample, 1e-5,
                      [](Svr& options, auto value) { options.cost = value("cost"); });
  }
}

TEST(Search, ChoosesItsOwnRangeAndRemarksOnEdgesAndFailures) {
  Context context("cpu");
  const Sample sample = blobs(90, 2, 2, 1);
  const Tuning own = tune(context, Svc{}, {}, sample.x(), sample.y);
  EXPECT_EQ(own.results.size(), 25);
  for (const Trial& trial : own.results) EXPECT_LE(trial.score, own.results[own.best].score);
  EXPECT_THAT(tune(context, Svc{}, {.gamma = {1e4, 1}}, sample.x(), sample.y).summary.warnings,
              Contains(HasSubstr("`gamma`, 1, lies on the edge")));

  const Tuning partly =
      tune(context, NuSvc{.class_weights = {.by_label = {{"0", 3}}}}, {.nu = {0.4, 0.9}}, sample.x(), sample.y);
  EXPECT_TRUE(std::isnan(partly.results[1].score));
  EXPECT_THAT(partly.summary.warnings, Contains(HasSubstr("infeasible")));
  EXPECT_THAT([&] { tune(context, Svc{}, {.ridge = {1}}, sample.x(), sample.y); },
              fails_with<OptionError>("no `ridge`"));
  EXPECT_THAT([&] { tune(context, Svc{}, {.metric = Metric::mae}, sample.x(), sample.y); },
              fails_with<OptionError>("metric"));
  EXPECT_THAT([&] { tune(context, Svc{}, {.folds = 91}, sample.x(), sample.y); }, fails_with("90 rows"));
}

TEST(Search, AnErrorOfTheCallersEndsIt) {
  Context context("cpu");
  const Sample sample = blobs(30, 2, 2, 1);
  bool has_thrown = false;
  const Control control{.on_progress = [&](const Progress& /*progress*/) {
    if (!std::exchange(has_thrown, true)) throw Error("the log is full");
  }};
  EXPECT_THAT([&] { tune(context, Lda{}, {.ridge = {1, 2}}, sample.x(), sample.y, control); },
              fails_with("log is full"));
}

TEST(Search, MetricsFollowTheirDefinitions) {
  const std::vector<double> classes{0, 1};
  const detail::Truth truth{{0, 0, 1, 1}, {1, 3, 1, 1}, classes};
  const std::vector<double> answers{1, 0, 1, 0};
  EXPECT_DOUBLE_EQ(measure(Metric::accuracy, truth, answers), 4.0 / 6);
  EXPECT_DOUBLE_EQ(measure(Metric::balanced_accuracy, truth, answers), (0.75 + 0.5) / 2);
  EXPECT_DOUBLE_EQ(measure(Metric::f1, truth, answers), 0.5);
  EXPECT_DOUBLE_EQ(measure(Metric::auc, truth, answers), (3.5 + 1.5) / 8);
  EXPECT_DOUBLE_EQ(measure(Metric::mae, truth, answers), 2.0 / 6);
  EXPECT_DOUBLE_EQ(measure(Metric::r_squared, truth, answers), 1 - ((2.0 / 6) / (2.0 / 9)));
}

}  // namespace
}  // namespace gramian::test
