// The iterative engine, against the other two where they can run, and against optimality conditions from plain loops.
#include <cmath>

#include "ranks/shares.hpp"
#include "support/reference.hpp"

namespace gramian::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// The targets follow the first three columns. With classes, they are cut into so many bands.
Rows planted(Sample sample, int classes = 0, bool sparse = false) {
  for (Index i = 0; i < sample.rows; ++i) {
    const double value = (2 * sample.row(i)[0]) - sample.row(i)[1] + sample.row(i)[2] + (sample.y[i] / 2);
    sample.y[i] =
        classes == 0 ? 3 + value : std::clamp<double>(std::floor((3 * value) + (classes / 2.0)), 0, classes - 1);
  }
  std::vector weights = uniform(sample.rows, 4);
  for (double& weight : weights) weight = weight < -0.8 ? 0 : weight + 1;
  return {std::move(sample), std::move(weights), sparse};
}

// Too many columns to be streamed.
Rows wide_and_sparse(int classes) { return planted(thinned(noise(90, 140)), classes, true); }

class Iterative : public OnRanks {
 protected:
  template <class Options>
  auto fit_to(const Options& options, const Rows& rows) {
    const Data data = rows.share(0, rows.sample.rows);
    return fit(context(), options, data.x, data.y);
  }
  std::vector<double> outputs(const Model& model, const Rows& rows) {
    return decision_values(context(), model, rows.share(0, rows.sample.rows).x);
  }

  // It fits as the options say, and again by iteration.
  template <class Options>
  void expect_both_agree(Options options, const Rows& rows, double tolerance = 1e-4) {
    const auto direct = fit_to(options, rows);
    ASSERT_FALSE(direct.summary.iterative);
    options.solver = decltype(options.solver)::iterative;
    options.gap = 1e-11;
    const auto [model, summary] = fit_to(options, rows);
    EXPECT_TRUE(summary.converged) << testing::PrintToString(summary.warnings);
    EXPECT_EQ(summary.solver, "iterative");
    EXPECT_LE(distance(outputs(model, rows), outputs(direct.model, rows)), tolerance) << summary.kind;
    EXPECT_EQ(outputs(Model::from_bytes(model.to_bytes()), rows), outputs(model, rows));
  }

  // The largest failure of the conditions for a minimum of the loss + (ridge / 2)‖w‖² + lasso · ‖w‖₁. `pull` is minus
  // the derivative of a row's loss in one output.
  template <class Pull>
  double optimality(const Model& model, const Rows& rows, double ridge, double lasso, bool positive, const Pull& pull) {
    const std::vector f = outputs(model, rows);
    double worst = 0;
    for (Index o = 0; o < model.outputs(); ++o) {
      for (Index c = -1; c < rows.sample.columns; ++c) {
        double sum = 0;
        for (Index i = 0; i < rows.sample.rows; ++i) {
          const std::span own = std::span(f).subspan(i * model.outputs(), model.outputs());
          sum += rows.weights[i] * pull(rows.sample.y[i], own, o) * (c < 0 ? 1 : rows.sample.row(i)[c]);
        }
        const double w = c < 0 ? 0 : model.coefficients(o)[c];
        const double slack = (positive ? sum : std::abs(sum)) - lasso;
        const double miss = c < 0    ? std::abs(sum)
                            : w == 0 ? slack
                                     : std::abs(sum - (ridge * w) - std::copysign(lasso, w));
        worst = std::isnan(miss) || (positive && w < 0) ? HUGE_VAL : std::max(worst, miss);
      }
    }
    return worst;
  }
};
GRAMIAN_ON_EVERY_DEVICE(Iterative);

double squared_pull(double y, std::span<const double> f, Index /*output*/) { return 2 * (y - f[0]); }

double log_loss_pull(double y, std::span<const double> f, Index output) {
  if (f.size() == 1) return y - (1 / (1 + std::exp(-f[0])));
  double total = 0;
  for (const double score : f) total += std::exp(score - f[output]);
  return (y == static_cast<double>(output) ? 1 : 0) - (1 / total);
}

TEST_P(Iterative, LeastSquaresAndKernelRidgeAreTheDirectOnes) {
  for (unsigned seed = 1; const char* basis : {"linear", "poly:3", "spline:4", "nystrom:9+fourier:1+sigmoid:3"}) {
    const Rows rows = planted(noise(70, 3, seed), 0);
    const double ridge = std::pow(10.0, 2 - static_cast<double>(seed));
    expect_both_agree(LeastSquares{.basis = basis, .scale = Scale::standard, .intercept = seed != 2, .ridge = ridge},
                      rows);
    if (seed++ < 3) expect_both_agree(LeastSquares{.basis = basis}, rows);
  }
  expect_both_agree(LeastSquares{.scale = Scale::standard, .ridge = 0.5}, wide_and_sparse(0));
  expect_both_agree(LeastSquares{.intercept = false, .ridge = 0.5}, wide_and_sparse(0));
  expect_both_agree(LeastSquares{}, wide_and_sparse(0));  // the answer of least norm
  expect_both_agree(KernelRidge{.ridge = 0.01, .scale = Scale::range}, planted(noise(70, 3)));
  expect_both_agree(KernelRidge{.kernel = Linear{2}}, wide_and_sparse(0));
}

// The answer is linear in the targets. A GPU steers by products in float32, which have no range for these.
TEST_P(Iterative, KernelRidgeTakesTargetsOfAnySize) {
  const Rows plain = planted(noise(70, 3));
  const auto figures = [&](double factor) {
    Rows rows = plain;
    for (double& y : rows.sample.y) y *= factor;
    const auto summary = fit_on(alone, KernelRidge{.kernel = Rbf{1.0}, .gap = 1e-4}, rows).summary;
    EXPECT_TRUE(summary.converged) << factor;
    return summary.iterative.value_or(IterativeSummary{});
  };
  for (const double factor : {1e-60, 1e60}) {
    EXPECT_NEAR(figures(factor).objective / (factor * factor) / figures(1).objective, 1, 1e-4) << factor;
    EXPECT_LE(figures(factor).iterations, figures(1).iterations + 1) << factor;
  }
}

// On this many rows a CPU's descent skips far pairs: in float32 for the loose gap, and in float64 for the tight one.
// Wrong products would cost a second descent, which the bound on the passes does not allow.
TEST_P(Iterative, KernelRidgeWithANarrowKernelHasTheGapThatItClaims) {
  constexpr double gamma = 300;
  Rows rows = planted(noise(2400, 3));
  for (Index i = 0; i < 2400; ++i) rows.sample.values[(3 * i) + 2] = 0;
  const Sample& s = rows.sample;
  for (const auto& [gap, cuts, passes] : {std::tuple{1e-3, uneven, 6}, {1e-12, alone, 14}}) {
    if (gap < 1e-3 && GetParam() != "cpu") continue;
    const auto [model, summary] = fit_on(cuts, KernelRidge{.kernel = Rbf{gamma}, .ridge = 3, .gap = gap}, rows);
    std::vector<double> alpha(s.rows);
    const auto [vectors, values] = model.dual();
    for (std::size_t k = 0; k < values.size(); ++k) alpha[model.support_rows()[vectors[k]]] = values[k];
    double objective = 0;
    double found = 0;
    for (Index i = 0; i < s.rows; ++i) {
      if (rows.weights[i] == 0) continue;
      double f = 0;
      for (Index j = 0; j < s.rows; ++j) {
        const double a = s.values[3 * i] - s.values[3 * j];
        const double b = s.values[(3 * i) + 1] - s.values[(3 * j) + 1];
        f += alpha[j] * std::exp(-gamma * ((a * a) + (b * b)));
      }
      objective += (rows.weights[i] * std::pow(s.y[i] - f, 2)) + (3 * alpha[i] * f);
      found += rows.weights[i] * std::pow(s.y[i] - f - (3 * alpha[i] / rows.weights[i]), 2);
    }
    EXPECT_TRUE(summary.converged);
    EXPECT_LE(found, gap * objective);
    EXPECT_LE(summary.iterative.value_or(IterativeSummary{}).iterations, passes);
  }
}

TEST_P(Iterative, LogisticRegressionIsTheDirectOne) {
  for (const int classes : {2, 3}) {
    expect_both_agree(Logistic{.basis = "poly:2", .ridge = 0.1}, planted(noise(80, 3), classes));
    expect_both_agree(Logistic{.scale = Scale::standard, .ridge = 1}, wide_and_sparse(classes));
    expect_both_agree(Logistic{}, {blobs(90, 2, classes, 0.3)});
  }
}

TEST_P(Iterative, LinearSvmsAreThoseOfTheInteriorPoint) {
  const SvmSolver direct = SvmSolver::interior_point;
  expect_both_agree(Svc{.kernel = Linear{3}, .tol = 1e-7, .solver = direct}, planted(noise(60, 3), 3), 1e-3);
  expect_both_agree(Svc{.kernel = Linear{}, .tol = 1e-7, .scale = Scale::range, .solver = direct}, wide_and_sparse(2),
                    1e-3);
  expect_both_agree(Svr{.kernel = Linear{}, .tol = 1e-7, .basis = "poly:2", .solver = direct}, planted(noise(60, 3)),
                    1e-3);
}

TEST_P(Iterative, ALooseGapOnManyRowsChoosesIt) {
  const Rows rows = planted(noise(1200, 3), 2);
  const SvmSummary tight = fit_to(Svc{.kernel = Linear{}, .gap = 1e-8}, rows).summary;
  const SvmSummary loose = fit_to(Svc{.kernel = Linear{}, .gap = 1e-3}, rows).summary;
  EXPECT_EQ(tight.solver, "interior-point");
  EXPECT_EQ(loose.solver, "iterative");
  EXPECT_TRUE(loose.converged);
  EXPECT_TRUE(fit_to(Svc{.kernel = Linear{}, .max_iterations = 30, .gap = 1e-3}, rows).summary.converged);
  EXPECT_NEAR(loose.objective / tight.objective, 1, 1e-3);
}

TEST_P(Iterative, AnSvmWithNoGapMeetsItsTolerance) {
  const Rows rows = wide_and_sparse(2);
  const auto [model, summary] =
      fit_to(Svc{.kernel = Linear{}, .cost = 5, .probability = true, .solver = SvmSolver::iterative}, rows);
  ASSERT_TRUE(summary.converged);
  const std::vector f = outputs(model, rows);
  std::vector<double> alpha(f.size());
  const auto [vectors, values] = model.dual();
  for (std::size_t k = 0; k < values.size(); ++k) alpha[model.support_rows()[vectors[k]]] = std::abs(values[k]);
  for (std::size_t i = 0; i < f.size(); ++i) {
    const double margin = ((2 * rows.sample.y[i]) - 1) * f[i];
    EXPECT_TRUE(alpha[i] == 0 || margin <= 1 + 1e-3) << i;
    EXPECT_TRUE(alpha[i] == 5 * rows.weights[i] || margin >= 1 - 1e-3) << i;
  }
  EXPECT_TRUE(model.has_probabilities());
}

TEST_P(Iterative, TheLassoAndTheSquaredHingeAreOptimal) {
  for (const bool sparse : {false, true}) {
    const auto rows_of = [&](int classes) {
      return sparse ? wide_and_sparse(classes) : planted(noise(50, 8), classes);
    };
    for (const auto& [ridge, positive] : {std::pair{0.0, false}, {0.3, true}}) {
      const auto [model, summary] =
          fit_to(LeastSquares{.ridge = ridge, .lasso = 2, .positive = positive, .gap = 1e-10}, rows_of(0));
      EXPECT_TRUE(summary.converged);
      EXPECT_THAT(model.coefficients(), Contains(0));
      EXPECT_LE(optimality(model, rows_of(0), 2 * ridge, 2, positive, squared_pull), 1e-3);
    }
    for (const int classes : {2, 3}) {
      const Model model = fit_to(Logistic{.lasso = 0.5, .gap = 1e-8}, rows_of(classes)).model;
      EXPECT_LE(optimality(model, rows_of(classes), 0, 0.5, false, log_loss_pull), 1e-3);
    }
    const Model model =
        fit_to(Svc{.kernel = Linear{}, .cost = 2, .gap = 1e-11, .loss = Loss::squared_hinge}, rows_of(2)).model;
    const auto pull = [](double y, std::span<const double> f, Index) {
      return 4 * ((2 * y) - 1) * std::max(1 - (((2 * y) - 1) * f[0]), 0.0);
    };
    EXPECT_LE(optimality(model, rows_of(2), 1, 0, false, pull), 1e-3);
    const Svc l1{.kernel = Linear{}, .cost = 2, .gap = 1e-9, .loss = Loss::squared_hinge, .penalty = Norm::l1};
    EXPECT_LE(optimality(Model::from_bytes(fit_to(l1, rows_of(2)).model.to_bytes()), rows_of(2), 0, 1, false, pull),
              1e-3);
  }
  const Rows rows = planted(noise(50, 8));
  EXPECT_LE(optimality(fit_to(LeastSquares{.positive = true}, rows).model, rows, 0, 0, true, squared_pull), 1e-3);
}

// The start puts rows so far on the wrong side that the log-loss is straight there, and Newton's step has no bound.
TEST_P(Iterative, TheLassoComesBackFromRowsWithNoCurvature) {
  const Rows rows = wide_and_sparse(2);
  Rows opposite = rows;
  for (double& value : opposite.sample.values) value /= -30;
  const Model start = fit_to(Logistic{.lasso = 0.001, .gap = 1e-3}, opposite).model;
  const auto [model, summary] = fit_to(Logistic{.lasso = 0.5, .gap = 1e-8, .start = start}, rows);
  EXPECT_TRUE(summary.converged);
  EXPECT_LE(optimality(model, rows, 0, 0.5, false, log_loss_pull), 1e-3);
}

// The classes are nearly separable, so the coefficients must grow for many steps in which no violation halves.
TEST_P(Iterative, AWeakLassoConvergesOnValuesWithLongTails) {
  for (const unsigned seed : {1, 2, 3}) {
    Rows rows = planted(thinned(noise(400, 150, seed)), 2, true);
    for (double& value : rows.sample.values) value = value == 0 ? 0 : std::exp(5 * std::pow(value, 3));
    const auto [model, summary] = fit_to(Logistic{.lasso = 1e-3, .gap = 1e-4}, rows);
    EXPECT_TRUE(summary.converged) << seed;
    EXPECT_LE(optimality(model, rows, 0, 1e-3, false, log_loss_pull), 1e-4) << seed;
  }
}

// With more terms than rows, a weak lasso keeps about as many as there are rows. Those nearly depend on each other, and
// the iterative methods alone would take far more passes than are allowed here. The last column copies the first.
TEST_P(Iterative, AVeryWeakLassoOnFewRowsIsFinishedExactly) {
  constexpr double lasso = 1e-4;
  Sample sample = noise(40, 120);
  for (Index i = 0; i < sample.rows; ++i) sample.values[(120 * i) + 119] = sample.values[120 * i];
  const Rows rows = planted(sample);
  for (const auto& [ridge, positive, cuts] :
       {std::tuple{0.0, false, alone}, {1e-5, false, alone}, {0.0, true, uneven}}) {
    const LeastSquares options{.ridge = ridge, .lasso = lasso, .positive = positive, .max_iterations = 400};
    const auto [model, summary] = fit_on(cuts, options, rows);
    EXPECT_TRUE(summary.converged) << ridge << positive;
    EXPECT_LE(optimality(model, rows, 2 * ridge, lasso, positive, squared_pull), 1e-4 * lasso) << ridge << positive;
  }
  const Rows classes = planted(sample, 2);
  const auto [model, summary] = fit_on(uneven, Logistic{.lasso = lasso, .max_iterations = 400}, classes);
  EXPECT_TRUE(summary.converged);
  EXPECT_LE(optimality(model, classes, 0, lasso, false, log_loss_pull), 1e-4 * lasso);
}

// The targets are an exact sum of two terms, among powers that nearly depend on each other, or among many columns.
TEST_P(Iterative, PositiveCoefficientsNeedNoPenalty) {
  Rows powers = planted(noise(40, 3));
  for (Index i = 0; i < 40; ++i) {
    const double x = powers.sample.values[i * 3] += 3;
    powers.sample.y[i] = (2 * x * x) + (0.5 * std::pow(x, 5)) - 7;
  }
  for (const Cuts& cuts : {alone, uneven}) {
    const auto [model, summary] = fit_on(cuts, LeastSquares{.basis = "poly:5", .positive = true}, powers);
    EXPECT_TRUE(summary.converged);
    EXPECT_LE(distance(outputs(model, powers), powers.sample.y), 1e-7);
  }
  // An answer has no more nonzeros than there are rows, however the rows are shared.
  for (const Cuts& cuts : {alone, halves}) {
    const Model model = fit_on(cuts, LeastSquares{.positive = true}, planted(noise(20, 50))).model;
    EXPECT_GE(std::ranges::count(model.coefficients(0), 0.0), 30);
  }
  Rows wide = planted(noise(20, 50));
  for (Index k = 0; k < Index{20} * 50; ++k)
    wide.sample.values[k] = wide.sample.values[k / 50 * 50] + (1e-4 * wide.sample.values[k]);
  for (const Rows& rows : {wide, wide_and_sparse(0)}) {
    const auto [model, summary] = fit_to(LeastSquares{.positive = true}, rows);
    EXPECT_TRUE(summary.converged);
    EXPECT_LE(optimality(model, rows, 0, 0, true, squared_pull), 1e-8);
  }
}

// Columns whose sizes span three orders would take conjugate gradients hundreds of passes.
TEST_P(Iterative, FewRowsAreSolvedDirectly) {
  for (Rows rows : {planted(noise(30, 50)), wide_and_sparse(0)}) {
    for (Index k = 0; double& value : rows.sample.values) value *= std::pow(10.0, static_cast<double>(k++ % 10) / 3);
    for (const auto& [ridge, cuts] : {std::pair{0.0, alone}, {0.1, uneven}}) {
      LeastSquares options{.intercept = ridge == 0 || rows.sparse, .ridge = ridge};
      const Model direct = fit_to(options, rows).model;
      options.solver = Solver::iterative;
      const auto [model, summary] = fit_on(cuts, options, rows);
      EXPECT_TRUE(summary.converged);
      EXPECT_LE(summary.iterative.value_or(IterativeSummary{.iterations = 99}).iterations, 16);
      EXPECT_LE(distance(model.coefficients(), direct.coefficients()), 1e-8);
      EXPECT_NEAR(model.intercept(), direct.intercept(), 1e-8);
    }
  }
  Rows twins = planted(noise(6, 9));
  twins.weights.clear();
  std::copy_n(twins.sample.values.begin(), 9, twins.sample.values.begin() + 9);
  EXPECT_NEAR(outputs(fit_to(LeastSquares{.solver = Solver::iterative}, twins).model, twins)[0],
              (twins.sample.y[0] + twins.sample.y[1]) / 2, 1e-5);
}

// Each seed draws the shape, the units, the storage and the options.
TEST_P(Iterative, AgreesWithTheOtherEnginesOnRandomProblems) {
  for (unsigned seed = 1; seed <= (GetParam() == "cpu" ? 40U : 4U); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 draw(seed);
    const auto among = [&](auto... values) { return std::array{values...}[draw() % sizeof...(values)]; };
    const Sample sample = noise(among(20, 45, 70), among(3, 8, 30), seed);
    const bool sparse = among(false, true);
    const int classes = among(0, 2, 3);
    Rows rows = planted(sparse && sample.columns > 8 ? thinned(sample) : sample, classes, sparse);
    const double unit = among(0.1, 1.0, 10.0);
    for (double& value : rows.sample.values) value *= unit;
    const double ridge = among(0.01, 1.0, 30.0);
    const Scale scale = among(Scale::none, Scale::standard);
    const Basis basis = sample.columns == 3 ? among("poly:2", "spline:4", "nystrom:7") : "linear";
    const bool intercept = among(true, true, false) || sparse;
    if (seed % 4 == 0 && classes > 0) {
      expect_both_agree(Svc{.kernel = Linear{},
                            .cost = 1 / ridge,
                            .tol = 1e-8,
                            .basis = basis,
                            .scale = scale,
                            .solver = SvmSolver::interior_point},
                        rows, 1e-3);
    } else if (classes > 0) {
      expect_both_agree(Logistic{.basis = basis, .scale = scale, .intercept = intercept, .ridge = ridge}, rows, 1e-3);
    } else {
      expect_both_agree(LeastSquares{.basis = basis, .scale = scale, .intercept = intercept, .ridge = ridge}, rows);
    }
  }
}

// Whatever the units and the penalty, a loose gap must still be a true bound.
TEST_P(Iterative, TheGapBoundsTheTrueError) {
  for (const double unit : {1e-4, 1e4}) {
    for (const double ridge : {1e-3, 1e3}) {
      Rows rows = wide_and_sparse(0);
      for (double& value : rows.sample.values) value *= unit;
      const auto objective = [&](const auto& fitted) {
        double sum = fitted.summary.rss;
        for (const double w : fitted.model.coefficients()) sum += ridge * unit * unit * w * w;
        return sum;
      };
      const double optimum = objective(fit_to(LeastSquares{.ridge = ridge * unit * unit}, rows));
      const auto loose = fit_to(LeastSquares{.ridge = ridge * unit * unit, .gap = 0.05}, rows);
      const IterativeSummary figures = loose.summary.iterative.value_or(IterativeSummary{});
      EXPECT_NEAR(figures.objective / objective(loose), 1, 1e-9);
      EXPECT_LE(figures.duality_gap, 0.05);
      EXPECT_LE(figures.objective / optimum, 1 + figures.duality_gap + 1e-9);
    }
  }
}

TEST_P(Iterative, ASketchTakesFewPassesUnderASmallRidge) {
  Rows rows{noise(2700, 2)};
  for (Index i = 0; i < 2700; ++i) rows.sample.y[i] = std::sin(9 * rows.sample.row(i)[0]) + (rows.sample.y[i] / 5);
  // Under the narrower kernel the CPU sums the Hessian over near centres, in place of a sketch.
  for (const double gamma : {30.0, 300.0}) {
    LeastSquares options{.basis = {"nystrom:301", Rbf{gamma}}, .ridge = 1e-4};
    const Model direct = fit_to(options, rows).model;
    options.gap = 1e-6;
    const auto [model, summary] = fit_to(options, rows);
    EXPECT_LE(summary.iterative.value_or(IterativeSummary{.iterations = 99}).iterations, 20);
    EXPECT_LE(distance(outputs(model, rows), outputs(direct, rows)), 5e-3);
  }
}

// The classes can almost be separated, so the scores still move far in the step that is checked at its predicted duals.
TEST_P(Iterative, ALooseGapBoundsTheErrorOfALogLossUnderASmallRidge) {
  for (const int classes : {2, 3}) {
    const Rows rows = planted(noise(200, 3), classes);
    Logistic options{.basis = {"nystrom:30", Rbf{1.0}}, .ridge = 1e-4};
    const double optimum = fit_to(options, rows).summary.objective.value_or(0);
    for (const double gap : {1e-1, 1e-2, 1e-3}) {
      options.gap = gap;
      const auto summary = fit_to(options, rows).summary;
      const IterativeSummary found = summary.iterative.value_or(IterativeSummary{.duality_gap = 1});
      EXPECT_TRUE(summary.converged);
      EXPECT_LE(found.duality_gap, gap);
      EXPECT_GE(found.objective / optimum, 1 - 1e-9);
      EXPECT_LE(found.objective / optimum, 1 + found.duality_gap + 1e-9);
    }
  }
}

TEST_P(Iterative, RanksReachTheObjectiveOfOne) {
  const auto expect_same = [&](const auto& options, const Rows& rows) {
    const auto objective = [&](const Cuts& cuts) {
      const auto fitted = fit_on(cuts, options, rows);
      EXPECT_TRUE(fitted.summary.converged);
      return fitted.summary.iterative.value_or(IterativeSummary{}).objective;
    };
    EXPECT_NEAR(objective(uneven) / objective(alone), 1, 2e-6);
  };
  expect_same(LeastSquares{.lasso = 1}, wide_and_sparse(0));
  expect_same(Logistic{.basis = "nystrom:8", .ridge = 0.1, .gap = 1e-6}, planted(noise(60, 3), 3));
  expect_same(Svc{.kernel = Linear{}, .solver = SvmSolver::iterative, .gap = 1e-6}, wide_and_sparse(2));
  expect_same(KernelRidge{.gap = 1e-6}, planted(noise(60, 3)));
}

TEST_P(Iterative, AMillionColumnsCostOnlyThoseInUse) {
  const SparseMatrix x{1'000'000, {0, 2, 3, 5, 6}, {7, 999'999, 7, 7, 500'000, 999'999}, {1, 2, -1, 3, 1, 1}};
  const std::vector<double> dense{1, 0, 2, -1, 0, 0, 3, 1, 0, 0, 0, 1};
  const std::vector<double> y{1, 2, 4, 8};
  const Model few = fit(context(), LeastSquares{.ridge = 1}, MatrixView::by_rows(dense.data(), 4, 3), y).model;
  const auto [model, summary] = fit(context(), LeastSquares{.ridge = 1}, x, y);
  EXPECT_THAT(summary.warnings, Contains(HasSubstr("no standard errors")));
  EXPECT_NEAR(model.coefficients()[500'000], few.coefficients()[1], 1e-12);
  EXPECT_NEAR(model.intercept(), few.intercept(), 1e-12);
}

TEST_P(Iterative, AFitThatStopsShortSaysWhy) {
  const auto cut = fit_to(Logistic{.ridge = 1e-3, .gap = 1e-9, .max_iterations = 3}, wide_and_sparse(2));
  EXPECT_EQ(cut.summary.stop_reason, StopReason::max_iterations);
  EXPECT_FALSE(cut.summary.converged);
  EXPECT_EQ(fit_to(Logistic{.solver = Solver::iterative}, {blobs(40, 2, 2, 9)}).summary.stop_reason,
            StopReason::separable);
  EXPECT_THAT(fit_to(LeastSquares{.lasso = 1e6}, planted(noise(20, 3))).summary.warnings,
              Contains(HasSubstr("constant")));
  Context small = open({.memory = 1 << 20});
  const Sample many = noise(400, 2);
  EXPECT_THAT([&] { fit(small, KernelRidge{.ridge = 0}, many.x(), many.y); }, fails_with("raise `memory`", "`ridge`"));
  Basis logarithm;
  logarithm.features = {"log(x1)"};
  EXPECT_THAT([&] { fit_to(LeastSquares{.basis = logarithm, .lasso = 1}, planted(noise(20, 3))); },
              fails_with("log(x1)"));
}

TEST_P(Iterative, WithNoPenaltyItFindsTheLeastNormAndOnlyTrueSeparation) {
  Rows wide = planted(noise(6, 9));
  for (Index i = 0; i < 6; ++i) wide.sample.values[i * 9] *= 100;
  const Model least = fit_to(LeastSquares{}, wide).model;
  EXPECT_THAT(fit_to(LeastSquares{.solver = Solver::iterative}, wide).model.coefficients(),
              testing::Pointwise(testing::DoubleNear(1e-4), least.coefficients()));
  EXPECT_TRUE(fit_to(Logistic{.gap = 0.1}, {blobs(90, 2, 2, 0.3)}).summary.converged);
  Rows one_apart{blobs(45, 2, 3, 0.1)};
  for (Index i = 2; i < 45; i += 3) one_apart.sample.values[i * 2] += 9;
  EXPECT_EQ(fit_to(Logistic{.solver = Solver::iterative}, one_apart).summary.stop_reason, StopReason::separable);
}

TEST_P(Iterative, AnOffsetAmongSparseColumnsDoesNoHarm) {
  Rows rows = wide_and_sparse(2);
  for (Index i = 0; i < rows.sample.rows; ++i) rows.sample.values[(i * rows.sample.columns) + 5] += 1e6;
  expect_both_agree(Logistic{.scale = Scale::standard, .ridge = 1}, rows);
}

TEST_P(Iterative, AnOptimalStartNeedsNoStep) {
  const Rows rows = planted(noise(60, 3));
  LeastSquares options{.basis = "poly:2", .scale = Scale::standard, .ridge = 1, .gap = 1e-8};
  options.start = fit_to(options, rows).model;
  EXPECT_LE(fit_to(options, rows).summary.iterative.value_or(IterativeSummary{.iterations = 9}).iterations, 2);
}

}  // namespace
}  // namespace gramian::test
