// Any number of ranks, with any shares of the rows, give the answer of one.
#include <cmath>

#include "ranks/shares.hpp"
#include "svm/kkt.hpp"

namespace gramian::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

Sample curve(Index rows, Index columns) {
  Sample sample = noise(rows, columns);
  for (Index i = 0; i < rows; ++i) sample.y[i] = std::sin(2 * sample.row(i)[0]) + sample.row(i)[1] + (sample.y[i] / 10);
  return sample;
}

// So that most ranks have one class only.
Sample sorted_by_class(const Sample& sample) {
  std::vector order = first_numbers(sample.rows);
  std::ranges::stable_sort(order, {}, [&](Index row) { return sample.y[row]; });
  Sample sorted = sample;
  for (Index k = 0; k < sample.rows; ++k) {
    copy_row(sample.x(), order[k], &sorted.values[k * sample.columns]);
    sorted.y[k] = sample.y[order[k]];
  }
  return sorted;
}

// A fifth of them are 0.
std::vector<double> some_weights(Index rows) {
  std::vector weights = uniform(rows, 9);
  for (double& weight : weights) weight = weight < -0.6 ? 0 : weight + 1;
  return weights;
}

class Ranks : public OnRanks {
 protected:
  std::vector<double> decisions(const Model& model, const Rows& rows) {
    Context cpu("cpu");
    return decision_values(cpu, model, rows.share(0, rows.sample.rows).x);
  }

  template <class Options>
  void expect_same_function(const Options& options, const Rows& rows, double tolerance) {
    const auto one = fit_on(alone, options, rows);
    for (const Cuts& cuts : {halves, uneven}) {
      const auto many = fit_on(cuts, options, rows);
      EXPECT_EQ(many.summary.rows, one.summary.rows);
      EXPECT_EQ(many.summary.solver, one.summary.solver);
      EXPECT_EQ(many.summary.warnings, one.summary.warnings);
      EXPECT_THAT(decisions(many.model, rows), Pointwise(DoubleNear(tolerance), decisions(one.model, rows)));
    }
  }

  template <class Options>
  void expect_same_objective(const Options& options, const Rows& rows, Index memory = 0) {
    const auto one = fit_on(alone, options, rows, {}, memory);
    for (const Cuts& cuts : {halves, uneven}) {
      const auto many = fit_on(cuts, options, rows, {}, memory);
      EXPECT_TRUE(many.summary.converged) << one.summary.kind;
      EXPECT_NEAR(many.summary.objective / one.summary.objective, 1, 1e-5) << one.summary.kind;
      EXPECT_THAT(decisions(many.model, rows), Pointwise(DoubleNear(0.02), decisions(one.model, rows)));
    }
  }
};
GRAMIAN_ON_EVERY_DEVICE(Ranks);

TEST_P(Ranks, LeastSquaresHasTheSameCoefficientsOnEveryRung) {
  const Rows rows{curve(300, 3), some_weights(300)};
  for (const Solver solver : {Solver::cholesky, Solver::qr, Solver::svd}) {
    const LeastSquares options{.basis = "poly:3", .scale = Scale::standard, .ridge = 0.01, .solver = solver};
    const auto [model, summary] = fit_on(alone, options, rows);
    for (const Cuts& cuts : {halves, uneven, Cuts{0.1, 0.1, 0.5, 0.9, 1}}) {
      const auto many = fit_on(cuts, options, rows);
      EXPECT_THAT(many.model.coefficients(), Pointwise(DoubleNear(1e-12), model.coefficients()));
      EXPECT_NEAR(many.summary.rss, summary.rss, 1e-12);
      EXPECT_NEAR(many.summary.estimates[1].standard_error, summary.estimates[1].standard_error, 1e-12);
    }
  }
}

TEST_P(Ranks, TheyAgreeOnWhatABasisLearns) {
  const Rows rows{curve(200, 2), some_weights(200)};
  for (const char* basis : {"spline:4+fourier:1", "gaussian:8", "nystrom:12+chebyshev:2"})
    expect_same_function(LeastSquares{.basis = basis, .scale = Scale::range, .ridge = 1e-3}, rows, 1e-9);
  expect_same_function(LeastSquares{.basis = "poly:4"}, {curve(9, 2)}, 1e-9);  // more terms than rows
}

TEST_P(Ranks, ClassifiersAndKernelRidgeAreTheSame) {
  const Rows classes{sorted_by_class(blobs(150, 3, 3, 1)), some_weights(150)};
  expect_same_function(Logistic{.ridge = 0.1}, classes, 1e-9);
  expect_same_function(Lda{.basis = "poly:2"}, classes, 1e-9);
  expect_same_function(KernelRidge{.ridge = 0.1, .scale = Scale::standard}, {curve(60, 2), some_weights(60)}, 1e-9);
}

TEST_P(Ranks, ASplitProblemMeetsItsKktConditions) {
  // Narrow rows shrink, and wide ones are cached or go to cuBLAS.
  const bool quick = GetParam() != "cpu";
  for (const Sample& sample : {blobs(quick ? 1200 : 3000, 4, 2, 0.5), blobs(quick ? 300 : 700, 130, 2, 0.1)}) {
    const Svc options{.kernel = Rbf{1.0 / static_cast<double>(sample.columns)}, .cost = 3};
    const Rows rows{sorted_by_class(sample)};
    const auto [model, summary] = fit_on(uneven, options, rows);
    const Optimality found = optimality(model, options, rows.sample);
    EXPECT_TRUE(summary.converged);
    EXPECT_LE(found.violation, options.tol);
    EXPECT_LT(found.infeasibility, 1e-9);
    EXPECT_NEAR(summary.objective / found.objective, 1, 1e-6);
  }
}

TEST_P(Ranks, EveryFormHasTheSameObjectiveByEitherSolver) {
  const Rows two{sorted_by_class(blobs(120, 3, 2, 0.8)), some_weights(120)};
  const Rows values{curve(90, 2), some_weights(90)};
  for (const Kernel& kernel : {Kernel(Rbf{}), Kernel(Linear{})}) {
    expect_same_objective(Svc{.kernel = kernel, .tol = 1e-5, .scale = Scale::standard}, two);
    expect_same_objective(NuSvc{.kernel = kernel, .nu = 0.6, .tol = 1e-5}, two);
    expect_same_objective(HardMargin{.kernel = kernel, .tol = 1e-5}, {sorted_by_class(blobs(60, 3, 2, 5))});
    expect_same_objective(Svr{.kernel = kernel, .tol = 1e-5, .basis = "powers:2"}, values);
    expect_same_objective(NuSvr{.kernel = kernel, .tol = 1e-5}, values);
    expect_same_objective(OneClass{.kernel = kernel, .tol = 1e-5}, {blobs(80, 3, 1, 3)});
  }
}

TEST_P(Ranks, TheInteriorPointScreensTheRowsOfAll) {
  expect_same_objective(Svc{.kernel = Linear{}}, {sorted_by_class(blobs(4200, 2, 2, 0.8))});
}

TEST_P(Ranks, SparseRowsAndOpaqueKernelsWork) {
  Sample wide = thinned(blobs(100, 300, 2, 0.5));
  for (Index k = 0; k < std::ssize(wide.values); k += 2) wide.values[k] = 0;
  expect_same_objective(Svc{.tol = 1e-5}, {wide, {}, true});
  expect_same_objective(Svc{.kernel = Laplacian{}, .tol = 1e-5}, {thinned(blobs(80, 20, 2, 1)), {}, true});

  const Sample points = blobs(60, 3, 3, 1);
  const Sample square{60, 60, kernel_matrix(context(), Rbf{0.5}, points.x(), points.x()), points.y};
  expect_same_objective(Svc{.kernel = Precomputed{}, .tol = 1e-5}, {square});
}

TEST_P(Ranks, PairsAndFoldsAreDealtWhereTheRowsFitAndSplitWhereNot) {
  const Rows rows{sorted_by_class(blobs(160, 250, 4, 0.2))};
  const Svc options{.probability = true, .tol = 1e-5};
  const auto [model, summary] = fit_on(alone, options, rows);
  const std::vector expected = probabilities(context(), model, rows.sample.x().slice(0, 10));
  for (const Index memory : {Index{0}, Index{1} << 20}) {
    const auto many = fit_on(uneven, options, rows, {}, memory);
    EXPECT_NEAR(many.summary.objective / summary.objective, 1, 1e-5);
    EXPECT_THAT(probabilities(context(), many.model, rows.sample.x().slice(0, 10)),
                Pointwise(DoubleNear(1e-3), expected));
  }
}

TEST_P(Ranks, ASearchHasTheSameFoldsAndScores) {
  const Rows rows{curve(70, 2), some_weights(70)};
  const auto expect_same = [&](const ModelOptions& options, const Search& search, bool grouped) {
    const auto call = [&](Context& context, const Data& own, int) {
      Search mine = search;
      for (Index i = 0; grouped && i < own.x.rows(); ++i) mine.groups.push_back(std::round(5 * own.x.values()(i, 0)));
      return tune(context, options, mine, own.x, own.y);
    };
    const Tuning one = on_each(alone, rows, call)[0];
    for (const Tuning& many : on_each(uneven, rows, call)) {
      EXPECT_EQ(many.best, one.best);
      for (Index k = 0; k < std::ssize(one.results); ++k)
        EXPECT_THAT(many.results[k].fold_scores,
                    Pointwise(testing::NanSensitiveDoubleNear(1e-4), one.results[k].fold_scores));
    }
  };
  expect_same(Svr{.kernel = Rbf{1.0}, .tol = 1e-5}, {.cost = {0.1, 1}, .folds = 4}, false);
  expect_same(Svr{.kernel = Linear{}, .scale = Scale::standard}, {.cost = {1}, .folds = 2}, true);
  expect_same(LeastSquares{}, {.ridge = {0, 0.1, 10}, .folds = 3}, true);
  expect_same(KernelRidge{.kernel = Sigmoid{9.0}}, {.ridge = {1e-9, 1e3}, .folds = 2}, false);  // the first fails
}

TEST_P(Ranks, LabelsInWordsAreAgreed) {
  const Rows rows{sorted_by_class(blobs(90, 2, 3, 4))};
  const std::vector<std::string> names{"pear", "apple", "fig"};
  const auto call = [&](Context& context, const Data& own, int) {
    std::vector<std::string> labels(own.y.size());
    for (Index i = 0; i < own.y.size(); ++i) labels[i] = names[static_cast<Index>(own.y.values()[i])];
    return (own.x.rows() > 0 ? fit(context, Lda{}, own.x, labels) : fit(context, Lda{}, MatrixView(), {})).model;
  };
  for (const Model& model : on_each(uneven, rows, call)) {
    EXPECT_THAT(model.classes(), testing::ElementsAre("apple", "fig", "pear"));
    EXPECT_EQ(label(model, RowPredictor(model).predict(rows.sample.row(0))), "pear");
  }
}

TEST_P(Ranks, OneRanksFaultEndsAllWithItsMessageAndTheyGoOn) {
  const Rows good{blobs(100, 2, 2, 1)};
  Rows bad = good;
  bad.sample.values[(2 * 80) + 1] = NAN;
  const auto fits = [](Context& context, const Data& own, int) { fit(context, Svc{}, own.x, own.y); };
  EXPECT_THAT(failure_on(uneven, bad, fits), HasSubstr("x(80, 1) is nan"));
  EXPECT_THAT(failure_on(halves, good,
                         [](Context& context, const Data& own, int rank) {
                           const Features fewer = some_columns(own.x.values(), 0, 2 - rank);
                           fit(context, LeastSquares{}, fewer, own.y);
                         }),
              HasSubstr("rank 0 has 2 features, and rank 1 has 1 feature"));

  const auto stops_and_goes_on = [](Context& context, const Data& own, int rank) {
    const std::stop_source source;
    const auto stop_one = [&](const Progress& progress) {
      static_cast<void>(progress.objective && rank == 1 && source.request_stop());
    };
    EXPECT_THROW(fit(context, Svc{.cost = 100, .tol = 1e-9}, own.x, own.y, {stop_one, source.get_token()}), Cancelled);
    EXPECT_THROW(fit(context, Svc{.cost = rank == 2 ? 0.0 : 1.0}, own.x, own.y), OptionError);
    return fit(context, Svc{}, own.x, own.y).summary.converged;
  };
  EXPECT_THAT(on_each(uneven, good, stops_and_goes_on), testing::Each(true));
}

}  // namespace
}  // namespace gramian::test
