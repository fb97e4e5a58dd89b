// Narrow kernels, where fits and predictions skip the pairs of rows that lie far apart. The oracle skips nothing.
#include <algorithm>
#include <cmath>

#include "engines/dual/locality/local_kernel.hpp"
#include "ranks/shares.hpp"
#include "support/reference.hpp"
#include "support/scratch.hpp"
#include "svm/kkt.hpp"

namespace gramian::test {
namespace {

// A little over the fewest rows that the solver takes locally.
constexpr Index local_rows = 4200;

// Two coordinates, and `groups` indicators of which each row has one. The target is a wave, with some noise.
Sample landscape(Index rows, Index groups, unsigned seed, double noise_level) {
  Sample sample = noise(rows, 2 + groups, seed);
  for (Index i = 0; i < rows; ++i) {
    double* row = &sample.values[i * sample.columns];
    for (Index g = 0; g < groups; ++g) row[2 + g] = i % groups == g ? 1 : 0;
    sample.y[i] = (std::sin(7 * row[0]) * std::cos(5 * row[1])) + (noise_level * sample.y[i]);
  }
  return sample;
}

Sample by_sign(Sample sample) {
  for (double& y : sample.y) y = y > 0 ? 1 : -1;
  return sample;
}

// Columns of zeros change no kernel value, and this many of them rule locality out.
Sample too_wide_for_locality(const Sample& sample) {
  constexpr Index columns = 129;
  Sample wide{sample.rows, columns, std::vector<double>(sample.rows * columns), sample.y};
  for (Index i = 0; i < sample.rows; ++i) copy_row(sample.x(), i, &wide.values[i * columns]);
  return wide;
}

bool has_phase(const Summary& summary, std::string_view part) {
  return std::ranges::any_of(summary.phases,
                             [&](const auto& phase) { return phase.first.find(part) != phase.first.npos; });
}

// The plain rounds name their precision, so this also shows that they were not needed to finish.
bool was_local(const Summary& summary) { return has_phase(summary, "locality") && !has_phase(summary, "float"); }

class Locality : public OnRanks {
 protected:
  template <class Options>
  void expect_optimal(const Options& options, const Sample& sample, const std::vector<double>& weights = {}) {
    const auto targets = [&] { return weights.empty() ? Targets(sample.y) : Targets(sample.y).with_weights(weights); };
    const auto [model, summary] = fit(context(), options, sample.x(), targets());
    SCOPED_TRACE(summary.kind);
    EXPECT_TRUE(was_local(summary));
    EXPECT_TRUE(summary.converged);
    const Optimality found = optimality(model, options, sample, weights);
    EXPECT_TRUE(found.within(options.tol)) << found;

    const Sample wide = too_wide_for_locality(sample);
    const SvmSummary plain = fit(cpu_, options, wide.x(), targets()).summary;
    EXPECT_FALSE(has_phase(plain, "locality"));
    EXPECT_NEAR(summary.objective / plain.objective, 1, 1e-4);
  }

  Context cpu_{"cpu"};
};
GRAMIAN_ON_EVERY_DEVICE(Locality);

TEST_P(Locality, SumsSkipNoMoreThanTheyMay) {
  for (const Kernel& kernel : {Kernel(Rbf{60.0}), Kernel(Laplacian{25.0})}) {
    const Sample sample = landscape(1025, 8, 3, 1);
    const backend::KernelPlan plan = detail::distance_plan(plan_of(kernel, sample.x())).value_or(backend::KernelPlan{});
    const std::vector all = first_numbers(sample.rows);
    detail::LocalKernel local(plan, sample.x(), all, {device(), device().memory(), 2}, {});
    const std::vector<Index>& order = local.tree().order();
    const detail::WeightedPoints sources{all, uniform(sample.rows, 4)};
    constexpr double negligible = 1e-9;
    std::vector<double> sums(sample.rows);
    local.find_sums(local.boxes(all), sources, negligible, backend::Precision::float64, sums, {});
    EXPECT_LT(local.work(), 0.5 * std::pow(sample.rows, 2));
    for (Index p = 0; p < sample.rows; p += 31) {
      double expected = 0;
      double skippable = 1e-13;
      for (const Index q : all) {
        const double term = sources.weights[q] * kernel_between(kernel, sample.x(), order[p], sample.x(), order[q]);
        expected += term;
        skippable += std::abs(term) < negligible ? std::abs(term) : 0;
      }
      EXPECT_NEAR(sums[p], expected, skippable);
    }
  }
}

TEST_P(Locality, CoordinateDescentMeetsItsGoalAtEverySize) {
  const Kernel kernel = Laplacian{4.0};
  const Sample sample = landscape(600, 12, 5, 1);
  const backend::KernelPlan plan = plan_of(kernel, sample.x());
  const auto points = device().points(plan, sample.x(), first_numbers(sample.rows), backend::Precision::float32, {});
  constexpr double goal = 0.05;
  backend::Neighbourhoods all;
  for (const Index size : {1, 31, 33, 512}) {
    std::vector<backend::Variable> variables;
    for (const double gradient : uniform(size, size)) variables.push_back({0, gradient, -0.1, 0.4});
    all.add(first_numbers(size), variables, goal);
  }
  const std::vector before = all.variables;
  EXPECT_GT(points->descend(all, {}), 0);
  for (Index n = 0; n < all.count(); ++n) {
    const std::span after = all.variables_of(n);
    for (Index i = 0; i < std::ssize(after); i += 5) {
      double gradient = before[all.starts[n] + i].gradient;
      for (Index j = 0; j < std::ssize(after); ++j)
        gradient += after[j].beta * kernel_between(kernel, sample.x(), i, sample.x(), j);
      EXPECT_TRUE(after[i].beta >= -0.1 && after[i].beta <= 0.4);
      EXPECT_TRUE(after[i].beta == 0.4 || gradient > -1.001 * goal) << gradient;
      EXPECT_TRUE(after[i].beta == -0.1 || gradient < 1.001 * goal) << gradient;
    }
  }
}

TEST_P(Locality, ClassifiersReachTheOptimumOfThePlainRounds) {
  std::vector weights = uniform(local_rows, 9);
  for (double& weight : weights) weight += 1.5;
  expect_optimal(Svc{.kernel = Rbf{100.0}, .cost = 3}, by_sign(landscape(local_rows, 0, 1, 0.1)), weights);
  expect_optimal(Svc{.kernel = Laplacian{8.0}, .cost = 30}, by_sign(landscape(local_rows, 10, 2, 0.3)));
  expect_optimal(NuSvc{.kernel = Rbf{80.0}, .nu = 0.2, .tol = 1e-5}, by_sign(landscape(local_rows, 0, 3, 0.2)));
  expect_optimal(HardMargin{.kernel = Rbf{60.0}}, by_sign(landscape(local_rows, 10, 4, 0)));
}

TEST_P(Locality, RegressionsAndOneClassDoToo) {
  expect_optimal(Svr{.kernel = Rbf{100.0}, .cost = 2}, landscape(local_rows, 0, 5, 0.12));
  expect_optimal(NuSvr{.kernel = Rbf{100.0}, .nu = 0.15}, landscape(local_rows, 0, 6, 0.2));
  expect_optimal(OneClass{.kernel = Rbf{100.0}, .nu = 0.1}, landscape(local_rows, 0, 7, 0));
}

TEST_P(Locality, NumbersBeyondFloat32GoToThePlainRounds) {
  Sample sample = landscape(local_rows, 0, 14, 0.1);
  const Svr options{.kernel = Rbf{100.0}, .epsilon = 0.9};
  sample.y[0] = 1e39;
  EXPECT_FALSE(has_phase(fit(context(), options, sample.x(), sample.y).summary, "locality"));
  sample.y[0] = 0;
  sample.values[0] = 1e20;
  EXPECT_FALSE(has_phase(fit(context(), options, sample.x(), sample.y).summary, "locality"));
}

TEST_P(Locality, PredictionsAreWithinTolOfTheWholeSum) {
  const Sample sample = landscape(local_rows, 0, 8, 1);
  const Svr options{.kernel = Rbf{400.0}, .cost = 5};
  const Model model = fit(cpu_, options, sample.x(), sample.y).model;
  const DualFunction dual = model.dual();
  ASSERT_GT(dual.vectors.size(), 2048);

  Sample fresh = noise(600, 2, 11);
  fresh.values[0] = 1e30;
  const std::vector batch = decision_values(context(), model, fresh.x());
  RowPredictor predictor(model);
  for (Index i = 0; i < fresh.rows; i += 7) {
    double expected = model.intercept();
    for (std::size_t k = 0; k < dual.vectors.size(); ++k)
      expected +=
          dual.coefficients[k] * kernel_between(options.kernel, fresh.x(), i, model.support_vectors(), dual.vectors[k]);
    EXPECT_NEAR(batch[i], expected, options.tol / 10);
    EXPECT_NEAR(predictor.predict(fresh.row(i)), expected, options.tol / 10);
  }
}

TEST_P(Locality, FoldsScoreAsTheyDoWithoutIt) {
  const Sample sample = landscape(local_rows * 3 / 2, 0, 12, 0.1);
  const Sample wide = too_wide_for_locality(sample);
  const Svr options{.kernel = Rbf{100.0}};
  const Search search{.cost = {0.3, 1}, .folds = 3};
  const Tuning local = tune(context(), options, search, sample.x(), sample.y);
  const Tuning plain = tune(cpu_, options, search, wide.x(), wide.y);
  for (const Index k : {0, 1}) EXPECT_NEAR(local.results[k].score, plain.results[k].score, 1e-4);
}

TEST_P(Locality, RanksShareItsWorkAndResumeItsCheckpoints) {
  const Rows rows{by_sign(landscape(local_rows, 0, 13, 0.1))};
  const Svc options{.kernel = Rbf{100.0}, .cost = 3};
  const SvmSummary whole = fit_on(alone, options, rows).summary;
  const SvmSummary shared = fit_on(uneven, options, rows).summary;
  EXPECT_TRUE(was_local(shared));
  EXPECT_NEAR(shared.objective / whole.objective, 1, 1e-6);

  const Scratch scratch;
  const Control control{.checkpoint = Checkpoint{scratch.folder() / "state", 1e-9}};
  Svc limited = options;
  limited.max_iterations = whole.iterations / 3;
  const auto [model, stopped] = fit_on(halves, limited, rows, control);
  EXPECT_FALSE(stopped.converged);
  const Optimality found = optimality(model, options, rows.sample);
  EXPECT_LT(found.infeasibility, 1e-9);
  EXPECT_NEAR(stopped.kkt_violation, found.violation, options.tol / 10);

  const SvmSummary resumed = fit_on(alone, options, rows, control).summary;
  EXPECT_TRUE(resumed.converged && was_local(resumed));
  EXPECT_NEAR(resumed.objective / whole.objective, 1, 1e-6);
  EXPECT_LT(resumed.iterations, 2 * whole.iterations);
}

}  // namespace
}  // namespace gramian::test
