// Saved models, and prediction from them.
#include <fstream>

#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"
#include "support/scratch.hpp"

namespace gramian::test {
namespace {

using Prediction = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(Prediction);

// docs/api.md states these tolerances.
TEST_P(Prediction, ARowScoresTheSameAloneInABatchAndByTheFormula) {
  Context cpu("cpu");
  const Sample train = blobs(200, 4, 3, 0.8);
  const Sample test = blobs(1025, 4, 3, 0.8, 2);
  for (const Kernel& kernel : every_kernel(4)) {
    for (const double tol : {1e-3, 1e-9}) {
      const Model model = fit(cpu, Svc{.kernel = kernel, .cost = 10, .tol = tol}, train.x(), train.y).model;
      const std::vector<double> batch = decision_values(context(), model, test.x());
      const std::vector<double> labels = predict(context(), model, test.x());
      EXPECT_EQ(decide(model, batch), labels);
      RowPredictor predictor(model);
      for (Index i = 0; i < test.rows; i += 16) {
        std::vector<double> exact(3);
        for (Index o = 0; o < 3; ++o) exact[o] = decision_of(model, kernel, o, test.x(), i);
        ASSERT_LE(distance(std::span(batch).subspan(3 * i, 3), exact), tol / 2);
        ASSERT_LE(distance(predictor.decision_values(test.row(i)), exact), tol / 2);
        ASSERT_EQ(predictor.predict(test.row(i)), labels[i]);
      }
      EXPECT_LE(distance(decision_values(context(), model, test.x().slice(0, 1)), std::span(batch).first(3)), tol);
    }
  }
  const Basis mixed{"poly:3+legendre:2+spline:3+fourier:1+gaussian:3+sigmoid:3+random-fourier:3+nystrom:3",
                    {"exp(x1)"}};
  for (const Model& model : {fit(cpu, LeastSquares{.basis = mixed, .ridge = 1}, train.x(), train.y).model,
                             fit(cpu, KernelRidge{.basis = mixed}, train.x(), train.y).model}) {
    const std::vector<double> batch = predict(context(), model, test.x());
    RowPredictor predictor(model);
    for (Index i = 0; i < test.rows; ++i) ASSERT_NEAR(predictor.predict(test.row(i)), batch[i], 1e-13);
  }
}

TEST_P(Prediction, ARowFarBeyondFloat32GetsItsTrueValue) {
  const Sample train = blobs(40, 2, 2, 1);
  const std::vector<double> far{1e30, -1e25};
  const MatrixView x = MatrixView::by_rows(far.data(), 1, 2);
  for (const Kernel& kernel : every_kernel(2)) {
    const Model model = fit(context(), Svc{.kernel = kernel}, train.x(), train.y).model;
    EXPECT_NEAR(decision_values(context(), model, x)[0] / decision_of(model, kernel, 0, x, 0), 1, 1e-9);
    EXPECT_NEAR(RowPredictor(model).decision_values(far)[0] / decision_of(model, kernel, 0, x, 0), 1, 1e-9);
  }
}

// At this tol the decision values need float64, while predict() takes float32 for all but the rows near the boundary.
TEST_P(Prediction, AVoteHasTheSignsOfFloat64EvenBesideTheBoundary) {
  const Sample sample = blobs(80, 3, 2, 0.5);
  const Svc options{.kernel = Poly{3, 1.0, 1}, .cost = 3, .tol = 1e-9};
  const Model model = fit(context(), options, sample.x(), sample.y).model;
  RowPredictor predictor(model);
  std::vector<double> rows;
  std::vector<double> expected;
  for (Index i = 0; i + 1 < sample.rows; i += 2) {
    std::vector<double> a(&sample.values[3 * i], &sample.values[3 * i] + 3);
    std::vector<double> b(&sample.values[3 * (i + 1)], &sample.values[3 * (i + 1)] + 3);
    if (predictor.predict(a) == predictor.predict(b)) continue;
    for (int halving = 0; halving < 28; ++halving) {
      std::vector middle{(a[0] + b[0]) / 2, (a[1] + b[1]) / 2, (a[2] + b[2]) / 2};
      rows.insert(rows.end(), middle.begin(), middle.end());
      expected.push_back(predictor.predict(middle));
      (expected.back() == predictor.predict(a) ? a : b) = std::move(middle);
    }
  }
  ASSERT_GT(expected.size(), 100);
  EXPECT_EQ(predict(context(), model, MatrixView::by_rows(rows.data(), std::ssize(expected), 3)), expected);
}

TEST_P(Prediction, BadRowsAreRefused) {
  const Sample train = blobs(40, 2, 2, 1);
  const Features named(train.x(), {"a", "b"});
  for (const Model& model : {fit(context(), Svc{.kernel = Poly{}}, named, train.y).model,
                             fit(context(), LeastSquares{.basis = "poly:3"}, named, train.y).model}) {
    const auto predicting = [&](const std::vector<double>& row) {
      return [&, row] { predict(context(), model, MatrixView::by_rows(row.data(), 1, std::ssize(row))); };
    };
    EXPECT_THAT(predicting({1, 2, 3}), fails_with("2 features"));
    EXPECT_THAT(predicting({1, NAN}), fails_with("x(0, 1) is nan"));
    EXPECT_THAT(predicting({1e150, 1}), testing::AnyOf(fails_with("overflows"), fails_with("is infinite")));
    EXPECT_THAT([&] { predict(context(), model, {train.x(), {"B", "a"}}); }, fails_with("\"a\" where x has \"B\""));
    EXPECT_THAT([&] { RowPredictor(model).predict(std::vector{1.0}); }, fails_with("2 features"));
    EXPECT_THAT([&] { RowPredictor(model).predict(std::vector{1.0F, NAN}); }, fails_with("nan"));
    EXPECT_THAT(predict(context(), model, train.x().slice(0, 0)), testing::IsEmpty());
  }
}

// A model that any release saved must open in every later one. Never change these files; add new ones.
TEST_P(Prediction, SavedModelsOfEveryVersionStillPredict) {
  int models = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root() / "share/fixtures")) {
    if (entry.path().extension() != ".model") continue;
    ++models;
    const Model model = Model::load(entry.path());
    const Data data = read_data(entry.path().parent_path() / "flowers.csv", model);
    std::ifstream file(std::filesystem::path(entry.path()).replace_extension(".expected"));
    const std::vector<double> expected{std::istream_iterator<double>(file), {}};
    const auto answer = model.has_probabilities() ? probabilities : decision_values;
    EXPECT_LE(distance(answer(context(), model, data.x, {}), expected), 1e-9) << entry.path();
  }
  EXPECT_EQ(models, 23);
}

TEST(Labels, TextIsSortedAndATiedVoteGoesToTheEarlierClass) {
  Context context("cpu");
  const std::vector<double> x{0, 1, 2};
  const std::vector<std::string> y{"pear", "apple", "fig"};
  const Model model = fit(context, Svc{.cost = 100}, MatrixView::by_rows(x.data(), 3, 1), y).model;
  EXPECT_THAT(model.classes(), testing::ElementsAre("apple", "fig", "pear"));
  const std::vector<double> predictions = predict(context, model, MatrixView::by_rows(x.data(), 3, 1));
  EXPECT_EQ(label(model, predictions[0]), "pear");
  EXPECT_EQ(score(model, predictions, y), 1);
  EXPECT_EQ(score(model, predictions, std::vector<std::string>{"pear", "pear", "plum"}), 1.0 / 3);
  EXPECT_THAT(decide(model, std::vector{1.0, -1.0, 1.0}), testing::ElementsAre(0));
  EXPECT_THROW(label(model, 0.5), OptionError);
  EXPECT_THROW(static_cast<void>(model.intercept(3)), OptionError);
}

std::vector<Model> one_of_each(Context& context, const Sample& sample) {
  return {fit(context, LeastSquares{.basis = "poly:2"}, sample.x(), sample.y).model,
          fit(context, Logistic{{"spline:2+nystrom:2", {"x1*x2"}}, Scale::range, true, 1}, sample.x(), sample.y).model,
          fit(context, Svc{.kernel = Linear{}}, sample.x(), sample.y).model,
          fit(context, Svc{}, {sample.x(), {"größe \"net\"", "<b>"}}, sample.y).model};
}

TEST(SavedModel, ComesBackWhole) {
  Context context("cpu");
  const Sample sample = blobs(30, 2, 3, 1);
  const Scratch scratch;
  for (const Model& model : one_of_each(context, sample)) {
    model.save(scratch.folder() / "m");
    const Model loaded = Model::load(scratch.folder() / "m");
    EXPECT_EQ(loaded.to_bytes(), model.to_bytes());
    EXPECT_TRUE(std::ranges::equal(loaded.features(), model.features()));
    EXPECT_TRUE(std::ranges::equal(loaded.coefficients(), model.coefficients()));
    EXPECT_EQ(decision_values(context, loaded, sample.x()), decision_values(context, model, sample.x()));
    for (Index k = 0; k < loaded.support_vectors().rows(); ++k) {
      EXPECT_EQ(loaded.support_vectors()(k, 1), sample.x()(loaded.support_rows()[k], 1));
    }
  }
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(scratch.folder())), 1) << "no draft is left";
}

TEST(SavedModel, DamageAnywhereIsAnError) {
  Context context("cpu");
  const Sample sample = blobs(12, 2, 3, 1);
  for (const Model& model : one_of_each(context, sample)) {
    const std::vector<std::byte> whole = model.to_bytes();
    for (std::size_t at = 0; at < whole.size(); at += 3) {
      EXPECT_THROW(Model::from_bytes(std::span(whole).first(at)), Error) << "cut at " << at;
      std::vector<std::byte> changed = whole;
      changed[at] ^= std::byte{1};
      // A changed digit can leave a well-formed model, which must then be safe to use.
      try {
        decision_values(context, Model::from_bytes(changed), sample.x());
      } catch (const Error&) {
        continue;
      }
    }
  }
}

TEST(SavedModel, ANewerFormatIsNamed) {
  std::string text = read_file(root() / "share/fixtures/v1/least-squares.model");
  text.replace(text.find(R"("version":"1")"), 13, R"("version":"9")");
  EXPECT_THAT([&] { Model::from_bytes(std::as_bytes(std::span(text))); }, fails_with("version \"9\"", "newer"));
}

TEST(SavedModel, SavingFollowsALinkAndNamesAMissingFolder) {
  const Model model = Model::load(root() / "share/fixtures/v1/least-squares.model");
  const Scratch scratch;
  const auto real = scratch.write("real", "old");
  std::filesystem::create_symlink(real, scratch.folder() / "link");
  model.save(scratch.folder() / "link");
  EXPECT_EQ(Model::load(real).to_bytes(), model.to_bytes());
  EXPECT_THAT([&] { model.save(scratch.folder() / "nowhere/m"); }, fails_with("nowhere/m", "No such file"));
}

}  // namespace
}  // namespace gramian::test
