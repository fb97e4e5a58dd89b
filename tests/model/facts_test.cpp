// What a model tells of itself, and of some rows.
#include "support/devices.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using testing::ElementsAre;

Model reloaded(const Model& model) { return Model::from_bytes(model.to_bytes()); }

TEST(Facts, AModelKnowsItsKernelAndTolerance) {
  Context context("cpu");
  const Sample sample = blobs(30, 2, 2, 1);
  const Model poly = reloaded(
      fit(context, Svc{.kernel = Poly{2, GammaRule::automatic, 1, 3}, .tol = 0.01}, sample.x(), sample.y).model);
  const auto [degree, gamma, coef0, scale] = std::get<Poly>(poly.kernel().value_or(Kernel{}));
  EXPECT_EQ(std::tuple(degree, std::get<double>(gamma), coef0, scale), std::tuple(2, 0.5, 1.0, 3.0));
  EXPECT_EQ(poly.tol(), 0.01);

  // So large a γ takes the form of the RBF kernel that subtracts coordinates.
  const Model far = reloaded(fit(context, Svc{Rbf{1e8}}, sample.x(), sample.y).model);
  EXPECT_EQ(std::get<Rbf>(far.kernel().value_or(Linear{})).gamma, Gamma(1e8));

  const std::vector values = kernel_matrix(context, Rbf{1}, sample.x(), sample.x());
  const Model given =
      reloaded(fit(context, Svc{Precomputed{}}, MatrixView::by_rows(values.data(), 30, 30), sample.y).model);
  EXPECT_TRUE(std::holds_alternative<Precomputed>(given.kernel().value_or(Kernel{})));
  EXPECT_EQ(given.tol(), Svc{}.tol);

  const Model lda = fit(context, Lda{}, sample.x(), sample.y).model;
  EXPECT_FALSE(lda.kernel() || lda.tol());
}

TEST(Facts, ASummarySaysWhyItStopped) {
  Context context("cpu");
  const Sample mixed = blobs(40, 2, 2, 0.5);
  const Sample apart = blobs(40, 2, 2, 20);
  EXPECT_EQ(fit(context, LeastSquares{}, mixed.x(), mixed.y).summary.stop_reason, StopReason::solved);
  EXPECT_EQ(fit(context, Logistic{}, mixed.x(), mixed.y).summary.stop_reason, StopReason::tolerance);
  EXPECT_EQ(fit(context, Logistic{}, apart.x(), apart.y).summary.stop_reason, StopReason::separable);
  EXPECT_EQ(fit(context, Logistic{.max_seconds = 1e-9}, mixed.x(), mixed.y).summary.stop_reason,
            StopReason::max_seconds);
}

// The hard margin between -1 and 1 is f(x) = x.
TEST(Facts, ScoresAndMarginClassesFollowTheirDefinitions) {
  Context context("cpu");
  const std::vector ends{-1.0, 1.0};
  using Labels = std::vector<std::string>;
  const Model model = fit(context, HardMargin{}, VectorView(ends).as_column(), Labels{"no", "yes"}).model;
  const std::vector x{-3.0, -1.0, 0.5, 0.25, 2.0};
  const Targets y = Labels{"no", "no", "yes", "no", "maybe"};
  const std::vector f = decision_values(context, model, VectorView(x).as_column());
  using enum MarginClass;
  EXPECT_THAT(margin_classes(model, f, y), ElementsAre(outside, on, inside, misclassified, misclassified));
  EXPECT_THAT(true_classes(model, y), ElementsAre(0, 0, 1, 0, 2));
  EXPECT_FALSE(could_be_training_rows(model, f, y));

  const Scores found = scores(model, decide(model, f), y.with_weights(std::vector{1.0, 1.0, 2.0, 1.0, 0.0}), f);
  EXPECT_THAT(found.confusion, ElementsAre(ElementsAre(2, 1), ElementsAre(0, 1)));
  EXPECT_DOUBLE_EQ(found.accuracy, 0.8);
  EXPECT_DOUBLE_EQ(found.balanced_accuracy, 5.0 / 6);
  EXPECT_DOUBLE_EQ(found.f1, 0.8);
  EXPECT_DOUBLE_EQ(found.auc, 1);
  EXPECT_TRUE(std::isnan(found.rmse));

  const Model line = fit(context, LeastSquares{}, VectorView(ends).as_column(), ends).model;
  const Scores errors = scores(line, std::vector{0.0, 1.0, 2.0, 3.0}, std::vector{0.0, 4.0, 1.0, 3.0});
  EXPECT_EQ(std::tuple(errors.rmse, errors.mae, errors.r_squared, errors.max_error, errors.worst_row),
            std::tuple(std::sqrt(2.5), 1.0, 0.0, 3.0, Index{1}));
  EXPECT_THROW(margin_classes(line, ends, ends), OptionError);
}

}  // namespace
}  // namespace gramian::test
