// The Gram engine's models at every unit, ridge and class balance. Each answer must make its objective's gradient 0.
#include <array>
#include <cmath>
#include <numeric>

#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

constexpr std::array twelve_orders{1e-6, 1.0, 1e6};

// The first column keeps its unit, so that the columns also differ from each other.
Sample with_later_columns_in(double unit, Sample sample) {
  for (Index k = 0; k < std::ssize(sample.values); ++k) sample.values[k] *= k % sample.columns > 0 ? unit : 1;
  return sample;
}

// A loss's value at a row, and its first two derivatives by f.
struct RowLoss {
  double value;
  double slope;
  double curvature;
};

// The share of Σ loss + ½ ridge ‖w‖² that a Newton step would gain along each coefficient and the intercept, summed.
template <class Loss>
double share_left_to_gain(const Model& model, const Sample& sample, double ridge, const Loss& loss) {
  std::vector<double> w(model.coefficients().begin(), model.coefficients().end());
  std::vector<double> slopes(w.size() + 1);
  std::vector<double> curvatures(w.size() + 1);
  double objective = 0;
  for (Index c = 0; c < sample.columns; ++c) {
    objective += ridge * w[c] * w[c] / 2;
    std::tie(slopes[c], curvatures[c]) = std::pair{ridge * w[c], ridge};
  }
  for (Index i = 0; i < sample.rows; ++i) {
    const double f = std::inner_product(w.begin(), w.end(), &sample.values[i * sample.columns], model.intercept());
    const RowLoss row = loss(sample.y[i], f);
    objective += row.value;
    for (Index c = 0; c <= sample.columns; ++c) {
      const double x = c < sample.columns ? sample.x()(i, c) : 1;
      slopes[c] += row.slope * x;
      curvatures[c] += row.curvature * x * x;
    }
  }
  double gain = 0;
  for (Index c = 0; c <= sample.columns; ++c) gain += slopes[c] * slopes[c] / curvatures[c] / 2;
  return gain / objective;
}

using EveryUnit = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(EveryUnit);

TEST_P(EveryUnit, LeastSquaresIsOptimal) {
  const auto square = [](double y, double f) { return RowLoss{(f - y) * (f - y) / 2, f - y, 1}; };
  unsigned seed = 0;
  for (const double unit : twelve_orders) {
    for (const double target : twelve_orders) {
      for (const double ridge : {0.0, 1e-6, 1.0, 1e6}) {
        SCOPED_TRACE(testing::Message() << "unit " << unit << ", target " << target << ", ridge " << ridge);
        // With a ridge, every other problem has fewer rows than terms.
        ++seed;
        Sample sample = noise(seed % 2 == 0 ? 3 : 30, 4, seed);
        for (Index i = 0; i < sample.rows; ++i) sample.y[i] = target * (sample.y[i] + sample.row(i)[1] + 3);
        sample = with_later_columns_in(unit, sample);
        const auto [model, summary] = fit(context(), LeastSquares{.ridge = ridge}, sample.x(), sample.y);
        EXPECT_TRUE(summary.converged);
        EXPECT_LE(share_left_to_gain(model, sample, ridge, square), 1e-10);
      }
    }
  }
}

TEST_P(EveryUnit, LogisticRegressionIsOptimal) {
  const auto log_loss = [](double y, double f) {
    const double p = 1 / (1 + std::exp(-f));
    return RowLoss{std::log1p(std::exp(y > 0 ? -f : f)), p - y, p * (1 - p)};
  };
  unsigned seed = 0;
  for (const Index period : {2, 50}) {
    for (const double unit : twelve_orders) {
      for (const double ridge : twelve_orders) {
        SCOPED_TRACE(testing::Message() << "one in " << period << ", unit " << unit << ", ridge " << ridge);
        Sample sample = noise(300, 3, ++seed);
        for (Index i = 0; i < sample.rows; ++i) {
          sample.y[i] = i % period == 0 ? 1 : 0;
          sample.values[(3 * i) + 1] += sample.y[i] / 2;
        }
        sample = with_later_columns_in(unit, sample);
        const auto [model, summary] = fit(context(), Logistic{.ridge = ridge}, sample.x(), sample.y);
        EXPECT_TRUE(summary.converged);
        EXPECT_LE(share_left_to_gain(model, sample, ridge, log_loss), 1e-9);
      }
    }
  }
}

// At the optimum, each row's residual is the ridge times its α.
TEST_P(EveryUnit, KernelRidgeSolvesItsEquations) {
  unsigned seed = 0;
  for (const double unit : twelve_orders) {
    for (const double target : twelve_orders) {
      for (const double ridge : twelve_orders) {
        SCOPED_TRACE(testing::Message() << "unit " << unit << ", target " << target << ", ridge " << ridge);
        Sample sample = noise(20, 2, ++seed);
        for (double& value : sample.values) value *= unit;
        for (double& y : sample.y) y *= target;
        const KernelRidge options{Rbf{1 / (unit * unit)}, ridge};
        const auto [model, summary] = fit(context(), options, sample.x(), sample.y);
        const std::vector predicted = predict(context(), model, sample.x());
        const std::span alpha = model.dual().coefficients;
        ASSERT_EQ(std::ssize(alpha), sample.rows);
        EXPECT_TRUE(summary.converged);
        for (Index i = 0; i < sample.rows; ++i) {
          double f = 0;
          for (Index j = 0; j < sample.rows; ++j)
            f += alpha[j] * kernel_between(options.kernel, sample.x(), i, sample.x(), j);
          EXPECT_NEAR(sample.y[i] - f, ridge * alpha[i], options.tol * target);
          EXPECT_NEAR(predicted[i], f, options.tol * target);
        }
      }
    }
  }
}

}  // namespace
}  // namespace gramian::test
