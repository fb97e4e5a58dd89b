// What follows a fit: unknown levels, holdouts, scores, standard errors, importance and effects. Each is held to a
// closed form, and to the same answer on any number of ranks.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "ranks/shares.hpp"
#include "support/scratch.hpp"

namespace gramian::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

// The second column is a town, of which the first has half the rows. The third column has no effect.
Sample town_prices(Index rows) {
  Sample sample = noise(rows, 3);
  for (Index i = 0; i < rows; ++i) {
    const auto town = static_cast<double>(std::max<Index>((i % 4) - 1, 0));
    sample.values[(3 * i) + 1] = town;
    sample.y[i] = (4 * sample.row(i)[0]) + (town * town) + (sample.y[i] * (1 + sample.row(i)[0]) / 2);
  }
  return sample;
}

Features with_towns(const Features& x) { return x.with_category(1, {"Aby", "Brae", "Cley"}); }

class AfterTheFit : public OnRanks {
 protected:
  // What call(context, share) returns, on the last rank of each way to share the rows.
  template <class Call>
  static auto on_every_split(const Rows& rows, const Call& call) {
    const auto last = [&](const Cuts& cuts) {
      return on_each(cuts, rows, [&](Context& own_context, const Data& own, int) { return call(own_context, own); })
          .back();
    };
    return std::array{last(alone), last(uneven)};
  }
  static Model reloaded(const Model& model) { return Model::from_bytes(model.to_bytes()); }
};
GRAMIAN_ON_EVERY_DEVICE(AfterTheFit);

TEST_P(AfterTheFit, AnUnknownLevelHasEachIndicatorAtItsWeightedMean) {
  Rows rows{town_prices(40), std::vector(40, 1.0)};
  for (Index i = 3; i < 40; i += 4) rows.weights[i] = 5;
  const std::vector shares{0.25, 0.125, 0.625};
  const auto fit_crossed = [](Context& own_context, const Data& own) {
    return fit(own_context, LeastSquares{.basis = "poly:2"}, with_towns(own.x), own.y).model;
  };
  for (const Model& model : on_every_split(rows, fit_crossed)) {
    const std::vector x{0.5, 0.0, 0.2, 0.5, 1.0, 0.2, 0.5, 2.0, 0.2, 0.5, unknown_level, 0.2};
    const std::vector found = predict(context(), reloaded(model), MatrixView::by_rows(x.data(), 4, 3));
    EXPECT_NEAR(found[3], std::inner_product(shares.begin(), shares.end(), found.begin(), 0.0), 1e-12);
    EXPECT_NEAR(RowPredictor(model).predict({&x[9], 3}), found[3], 1e-12);
  }

  // A kernel sees the row whose indicators are the shares.
  const Data all = rows.share(0, 40);
  const Model machine = reloaded(fit(context(), KernelRidge{.kernel = Rbf{0.5}}, with_towns(all.x), all.y).model);
  const std::vector terms{0.5, shares[0], shares[1], shares[2], 0.2};
  double expected = 0;
  for (Index k = 0; const double alpha : machine.dual().coefficients)
    expected += alpha * std::exp(-0.5 * squared_distance(machine.support_vectors(), k++, terms.data()));
  const std::vector row{0.5, unknown_level, 0.2};
  EXPECT_NEAR(predict(context(), machine, MatrixView::by_rows(row.data(), 1, 3))[0], expected, 1e-10);
  EXPECT_THAT(
      [&] { fit(context(), LeastSquares{}, with_towns(MatrixView::by_rows(row.data(), 1, 3)), std::vector{1.0}); },
      fails_with("codes of its levels"));
}

// For a line, the slope's HC3 variance is Σ (xᵢ − x̄)² (rᵢ / (1 − hᵢ))² / Sₓₓ², with hᵢ = 1/N + (xᵢ − x̄)² / Sₓₓ.
TEST_P(AfterTheFit, RobustErrorsAreHc3) {
  Rows rows{noise(30, 1), std::vector(30, 1.0)};
  for (Index i = 0; i < 30; ++i) rows.weights[i] = static_cast<double>(i % 3);
  const std::vector<double>& x = rows.sample.values;
  const std::vector<double>& w = rows.weights;
  const double mean = std::inner_product(x.begin(), x.end(), w.begin(), 0.0) / 30;
  double spread = 0;
  for (Index i = 0; i < 30; ++i) spread += w[i] * std::pow(x[i] - mean, 2);
  for (const bool precision : {false, true}) {
    const auto fit_robustly = [&](Context& own_context, const Data& own) {
      return fit(own_context, LeastSquares{.precision_weights = precision, .errors = Errors::robust}, own.x, own.y);
    };
    for (const auto& [model, summary] : on_every_split(rows, fit_robustly)) {
      double variance = 0;
      for (Index i = 0; i < 30; ++i) {
        const double own = precision ? w[i] : 1;
        const double leverage = own * ((1.0 / 30) + (std::pow(x[i] - mean, 2) / spread));
        const double residual = rows.sample.y[i] - model.intercept() - (model.coefficients()[0] * x[i]);
        variance += w[i] * own * std::pow((x[i] - mean) * residual / (1 - leverage) / spread, 2);
      }
      EXPECT_NEAR(summary.estimates[0].standard_error, std::sqrt(variance), 1e-13);
      // At 0, the band of the effect is the intercept's interval.
      const double zero = 0;
      const Interval band = effect(context(), reloaded(model), MatrixView::by_rows(&zero, 1, 1), 0).curves[0][0];
      EXPECT_NEAR(band.upper, summary.intercept.upper, 1e-13);
    }
  }
  EXPECT_THROW(Accumulator(LeastSquares{.errors = Errors::robust}), OptionError);
  EXPECT_THROW((LeastSquares{.lasso = 1, .errors = Errors::robust}.check()), OptionError);
}

// In a table of two by two, the slope is the log of the odds ratio, and its variance is the sum of 1 / count.
TEST_P(AfterTheFit, LogisticErrorsAreWoolfs) {
  const Rows rows{{4, 1, {0, 0, 1, 1}, {0, 1, 0, 1}}, {30, 10, 15, 25}};
  for (const double factor : {1.0, 3.0}) {
    const auto fit_weighted = [&](Context& own_context, const Data& own) {
      return fit(own_context, Logistic{.class_weights = {.by_label = {{"1", factor}}}}, own.x, own.y);
    };
    for (const auto& [model, summary] : on_every_split(rows, fit_weighted)) {
      const double error = std::sqrt((1.0 / 30) + (1.0 / 15) + (((1.0 / 10) + (1.0 / 25)) / factor));
      const Estimate slope = summary.estimates.at(0);
      EXPECT_NEAR(slope.value, std::log(5), 1e-9);
      EXPECT_NEAR(slope.standard_error, error, 1e-9);
      EXPECT_NEAR(slope.p, std::erfc(std::log(5) / error / std::sqrt(2)), 1e-9);
      EXPECT_NEAR(model.intercept(), std::log(factor / 3), 1e-9);

      const Interval at_zero = effect(context(), reloaded(model), rows.sample.x(), 0).curves[0][0];
      const double reach = 1.959963984540054 * std::sqrt((1.0 / 30) + (0.1 / factor));
      EXPECT_NEAR(at_zero.lower, 1 / (1 + std::exp(reach - model.intercept())), 1e-9);
    }
  }
  const Model balanced = fit_on(uneven, Logistic{.class_weights = {.balanced = true}}, rows).model;
  EXPECT_NEAR(balanced.intercept(), std::log((10.0 / 35) / (30.0 / 45)), 1e-9);
}

TEST_P(AfterTheFit, ScoresAndTheirConstantsFollowTheirDefinitions) {
  // The probability of the second class is 1/4 at 0, 1/2 at 1, and 3/4 at 2.
  const Rows table{{4, 1, {0, 0, 2, 2}, {0, 1, 0, 1}}, {3, 1, 1, 3}};
  const Model model = fit_on(alone, Logistic{}, table).model;
  const Rows rows{{6, 1, {0, 0, 2, 0, 2, 2}, {0, 0, 0, 1, 1, NAN}}, {1, 1, 1, 1, 1, 0}};
  const auto score_all = [&](Context& own_context, const Data& own) {
    return evaluate(own_context, model, own.x, own.y);
  };
  for (const auto& [found, constant] : on_every_split(rows, score_all)) {
    EXPECT_EQ(found.rows, 5);
    EXPECT_THAT((std::vector{found.accuracy, found.balanced_accuracy, found.f1, found.auc, found.log_loss}),
                Pointwise(DoubleNear(1e-9),
                          {0.6, 7.0 / 12, 0.5, 7.0 / 12, -((3 * std::log(0.75)) + (2 * std::log(0.25))) / 5}));
    EXPECT_THAT(
        (std::vector{constant.accuracy, constant.balanced_accuracy, constant.f1, constant.auc, constant.log_loss}),
        Pointwise(DoubleNear(1e-15), {0.6, 0.5, 4.0 / 7, 0.5, -(0.6 * std::log(0.6)) - (0.4 * std::log(0.4))}));
  }
  const std::vector values{-2.0, -1.0, 1.0, -1.0, 1.0, 5.0};
  EXPECT_THAT(decide(model, values, 0.2), ElementsAre(0, 1, 1, 1, 1, 1));
  EXPECT_THAT([&] { decide(model, values, 2); }, fails_with("probability"));
  EXPECT_THAT(roc_curve(model, values, rows.share(0, 6).y),
              ElementsAre(testing::FieldsAre(HUGE_VAL, 0, 0), testing::FieldsAre(1, 1.0 / 3, 0.5),
                          testing::FieldsAre(-1, 2.0 / 3, 1), testing::FieldsAre(-2, 1, 1)));

  const Rows line{{3, 1, {0, 1, 2}, {0, 1, 8}}};
  const Model regression = fit_on(alone, LeastSquares{}, line).model;
  const auto [found, constant] = evaluate(context(), regression, line.sample.x(), line.sample.y);
  EXPECT_THAT((std::vector{found.rmse, constant.rmse, constant.mae, constant.r_squared}),
              Pointwise(DoubleNear(1e-14), {std::sqrt(2.0), std::sqrt(38.0 / 3), 8.0 / 3, 0.0}));
}

TEST_P(AfterTheFit, AHoldoutIsStratifiedAndTheSameOnAnyRanks) {
  const Rows rows{blobs(120, 2, 3, 1)};
  const auto test_and_fit = [](Context& own_context, const Data& own) {
    const auto [train, test] = hold_out(own_context, own.x, own.y, 0.25);
    const auto [model, summary] = fit(own_context, Lda{}, train.x, train.y);
    EXPECT_EQ(summary.rows, 90);
    return evaluate(own_context, model, test.x, test.y).scores;
  };
  const auto [one, many] = on_every_split(rows, test_and_fit);
  for (const std::vector<Index>& counts : one.confusion) EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 10);
  EXPECT_EQ(many.confusion, one.confusion);
  EXPECT_NEAR(many.log_loss, one.log_loss, 1e-12);
  EXPECT_THAT([&] { hold_out(context(), rows.sample.x(), rows.sample.y, 0.001); }, fails_with("none to score"));
}

TEST(Holdout, NothingIsLearntFromItsRows) {
  // Each row's target is its number, and so is `size`, but for the holes. Each of the first 8 rows has its own town.
  std::string text = "size,town,y\n";
  for (int i = 0; i < 40; ++i)
    text += fmt::format("{},{},{}\n", i % 5 == 4 ? "" : fmt::to_string(i), i < 8 ? fmt::format("t{}", i) : "usual", i);
  const Scratch scratch;
  const Data all = read_data(scratch.write("t.csv", text), {.missing = Missing::mean});
  Context context("cpu");
  const auto [train, test] = hold_out(context, all.x, all.y, 0.5);
  std::set<int> fitted;
  for (int i = 0; i < 40; ++i) fitted.insert(i);
  for (Index k = 0; k < test.y.size(); ++k) fitted.erase(static_cast<int>(test.y.values()[k]));
  const auto own_towns = std::ranges::count_if(fitted, [](int i) { return i < 8; });
  std::erase_if(fitted, [](int i) { return i % 5 == 4; });
  const double mean = std::accumulate(fitted.begin(), fitted.end(), 0.0) / static_cast<double>(fitted.size());

  const auto [model, summary] = fit(context, LeastSquares{}, train.x, train.y);
  ASSERT_LT(own_towns, 8);
  EXPECT_EQ(std::ssize(model.levels(1)), own_towns + 1);
  EXPECT_THAT(summary.warnings, ElementsAre(HasSubstr("filled 8"), HasSubstr("average level")));
  for (Index k = 0; k < test.y.size(); ++k) {
    const auto i = static_cast<int>(test.y.values()[k]);
    EXPECT_DOUBLE_EQ(test.x.values()(k, 0), i % 5 == 4 ? mean : i);
    EXPECT_EQ(test.x.values()(k, 1) == unknown_level, i < 8);
  }
  RowPredictor predictor(model);
  const auto usual = static_cast<double>(own_towns);
  EXPECT_DOUBLE_EQ(predictor.predict(std::vector<double>{NAN, NAN}), predictor.predict(std::vector{mean, usual}));
}

// The expected values are statsmodels'.
TEST(SavedModel, KeepsItsBandsAndTheSharesOfItsLevels) {
  Context context("cpu");
  const auto saved = [](const std::string& name) { return Model::load(root() / "share/fixtures/v1" / name); };
  const auto band = [&](const Model& model, const std::vector<double>& row) {
    const Interval found = effect(context, model, MatrixView::by_rows(row.data(), 1, std::ssize(row)), 0).curves[0][0];
    return std::vector{found.lower, found.upper};
  };
  const Model robust = saved("least-squares-robust.model");
  EXPECT_THAT(band(robust, {2, 3, 0}), Pointwise(DoubleNear(1e-10), {12.564070040304854, 15.023632269883135}));
  EXPECT_NEAR(RowPredictor(robust).predict(std::vector{2.0, 3.0, unknown_level}), 12.753651637765536, 1e-10);
  EXPECT_THAT(band(saved("logistic-errors.model"), {3}),
              Pointwise(DoubleNear(1e-8), {0.021975331463905238, 0.5248387688147405}));
}

// Shuffling a column of variance v, whose coefficient is w, adds 2w²v to the mean squared error.
TEST_P(AfterTheFit, ImportanceIsWhatShufflingCosts) {
  const Rows rows{town_prices(2500)};
  const Model model = fit(context(), LeastSquares{}, with_towns(rows.sample.x()), rows.sample.y).model;
  const auto shuffle = [&](Context& own_context, const Data& own) {
    return importance(own_context, model, own.x, own.y);
  };
  const auto both = on_every_split(rows, shuffle);
  const Importance& one = both[0];
  const auto added = [&](Index c) { return std::pow(one.score + one.falls[c], 2) - std::pow(one.score, 2); };
  EXPECT_NEAR(added(0) / (2 * 16.0 / 3), 1, 0.05);
  EXPECT_NEAR(added(1) / (2 * 43.0 / 16), 1, 0.05);
  EXPECT_NEAR(added(2), 0, 0.001);
  EXPECT_THAT(both[1].falls, Pointwise(DoubleNear(1e-12), one.falls));
}

TEST_P(AfterTheFit, AnEffectIsTheMeanPredictionWithItsColumnSet) {
  const Rows rows{town_prices(24)};
  const Model model = fit(context(), LeastSquares{.basis = "poly:2"}, with_towns(rows.sample.x()), rows.sample.y).model;
  for (const Index feature : {0, 1}) {
    const auto vary = [&](Context& own_context, const Data& own) { return effect(own_context, model, own.x, feature); };
    for (const Effect& found : on_every_split(rows, vary)) {
      ASSERT_EQ(std::ssize(found.at), feature == 0 ? 24 : 3);
      Sample changed = rows.sample;
      for (Index i = 0; i < 24; ++i) changed.values[(3 * i) + feature] = found.at[2];
      const std::vector answers = predict(context(), model, changed.x());
      EXPECT_NEAR(found.curves[0][2].value, std::reduce(answers.begin(), answers.end()) / 24, 1e-12);
    }
  }
}

}  // namespace
}  // namespace gramian::test
