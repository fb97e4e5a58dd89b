#include <cmath>

#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"
#include "support/scratch.hpp"

namespace gramian::test {
namespace {

class Accumulating : public OnDevice {
 protected:
  void add(Accumulator& accumulator, Index first, Index count) {
    accumulator.add(context(), sample.x().slice(first, count), VectorView(&sample.y[first], count));
  }
  Sample sample = noise(300, 3);
};
GRAMIAN_ON_EVERY_DEVICE(Accumulating);

TEST_P(Accumulating, ChunksAndMergesGiveTheFitToAllTheirRows) {
  for (double& value : sample.values) value += 3;
  for (const LeastSquares& options : {LeastSquares{.basis = {"poly:2", {"sin(x1)"}}},
                                      LeastSquares{.basis = "poly:2", .intercept = false, .ridge = 2}}) {
    const auto expect_fit_to = [&](const Accumulator& accumulator, Index rows) {
      const auto ours = accumulator.solve(context());
      const auto whole = fit(context(), options, sample.x().slice(0, rows), VectorView(sample.y.data(), rows));
      EXPECT_EQ(ours.summary.rows, rows);
      EXPECT_LE(distance(ours.model.coefficients(), whole.model.coefficients()), 1e-9);
      EXPECT_NEAR(ours.summary.r_squared, whole.summary.r_squared, 1e-12);
      EXPECT_NEAR(ours.summary.estimates[1].standard_error, whole.summary.estimates[1].standard_error, 1e-10);
    };
    Accumulator left(options);
    Accumulator right(options);
    add(left, 0, 1);
    add(left, 1, 99);
    expect_fit_to(left, 100);
    add(right, 100, 167);
    left.merge(context(), right);
    add(left, 267, 33);
    expect_fit_to(left, 300);
  }
}

TEST_P(Accumulating, LearntTermsMergeOnlyWithTheSameAndAFaultLosesNothing) {
  Accumulator first({.basis = "spline:4"});
  EXPECT_THAT([&] { static_cast<void>(first.solve(context())); }, fails_with("no rows"));
  Accumulator stranger = first;
  add(first, 0, 150);
  add(stranger, 150, 150);
  EXPECT_THAT([&] { first.merge(context(), stranger); }, fails_with("different terms"));

  Accumulator twin = first;
  Accumulator alone = first;
  twin.clear();
  add(twin, 150, 150);
  add(alone, 150, 150);
  first.merge(context(), twin);
  sample.values[4] = NAN;
  EXPECT_THAT([&] { add(first, 0, 9); }, fails_with("x(1, 1) is nan"));
  EXPECT_LE(distance(first.solve(context()).model.coefficients(), alone.solve(context()).model.coefficients()), 1e-12);
}

TEST_P(Accumulating, OtherLevelsAreRefusedAndStrayRowsRemarkedOn) {
  const std::vector<double> codes{0, 1, 1};
  Accumulator left({});
  Accumulator right({});
  left.add(context(), Features(VectorView(codes).as_column()).with_category(0, {"p", "q"}), codes);
  right.add(context(), Features(VectorView(codes).as_column()).with_category(0, {"o", "q"}), codes);
  EXPECT_THAT([&] { left.merge(context(), right); }, fails_with("different terms"));

  Accumulator curve({.basis = "spline:3"});
  add(curve, 0, 200);
  sample.values[700] = 3;
  add(curve, 200, 100);
  EXPECT_THAT(curve.solve(context()).summary.warnings, testing::ElementsAre(testing::HasSubstr("first chunk")));
}

TEST_P(Accumulating, SingleRowsThatAreForgottenGiveTheWeightedFitOnGivenKnots) {
  constexpr Index rows = 60;
  constexpr double factor = 0.97;
  LeastSquares options{.basis = Formula{"~ spline(x1, 4) + spline(x2, 9) + x3"}};
  options.basis.ranges["x1"] = {-1, 1};
  options.basis.knots["x2"] = {-1, 0.25, 1};
  Accumulator accumulator(options);
  std::vector<double> weights;
  for (Index row = 0; row < rows; ++row) {
    accumulator.forget(factor);
    add(accumulator, row, 1);
    weights.push_back(std::pow(factor, rows - 1 - row));
  }
  const auto ours = accumulator.solve(context());
  const Targets y = Targets(VectorView(sample.y.data(), rows)).with_weights(weights);
  const auto whole = fit(context(), options, sample.x().slice(0, rows), y);
  EXPECT_EQ(ours.model.terms().size(), 5 + 4 + 1);
  EXPECT_LE(distance(ours.model.coefficients(), whole.model.coefficients()), 1e-9);
  EXPECT_NEAR(ours.summary.degrees_of_freedom, whole.summary.degrees_of_freedom, 1e-10);
  EXPECT_THAT(ours.summary.warnings, testing::IsEmpty());
  EXPECT_THAT([&] { accumulator.forget(0); }, fails_with<OptionError>("above 0"));
}

TEST_P(Accumulating, ASavedOneGoesOnExactlyAsTheFirstDoes) {
  const Scratch scratch;
  const std::filesystem::path path = scratch.folder() / "saved";
  Accumulator first({.basis = {"poly:2+nystrom:3", Laplacian{0.5}}, .scale = Scale::standard, .ridge = 0.1});
  for (Index start = 0; start < 300; start += 100) {
    first.save(path);
    Accumulator second = Accumulator::load(path);
    add(first, start, 100);
    add(second, start, 100);
    EXPECT_EQ(first.solve(context()).model.to_bytes(), second.solve(context()).model.to_bytes());
  }
  EXPECT_THAT([&] { Model::load(path); }, fails_with("accumulator"));
  first.solve(context()).model.save(path);
  EXPECT_THAT([&] { Accumulator::load(path); }, fails_with("not an accumulator"));
}

// The file holds the table's rows once. Never change it.
TEST_P(Accumulating, ASavedOneOfEveryVersionStillOpens) {
  const std::filesystem::path folder = root() / "share/fixtures/v1/formula";
  Accumulator saved = Accumulator::load(folder / "flowers.accumulator");
  const Model model = Model::load(folder / "least-squares.model");
  const auto [x, y] = read_data(folder / "flowers.csv", model);
  saved.add(context(), x, y);
  EXPECT_EQ(saved.rows(), 2 * x.rows());
  EXPECT_LE(distance(saved.solve(context()).model.coefficients(), model.coefficients()), 1e-9);
}

}  // namespace
}  // namespace gramian::test
