// The public building blocks, and data that are already on the device.
#include "engines/gram/small_matrices.hpp"
#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using Matrices = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(Matrices);

TEST_P(Matrices, TheGramMatrixIsThatOfTheDesignMatrix) {
  const Sample sample = noise(1025, 3);
  const FeatureMap map(context(), {.basis = "poly:2+spline:4+gaussian:5+nystrom:6"}, sample.x());
  const Index terms = std::ssize(map.terms());
  const std::vector<double> design = design_matrix(context(), map, sample.x());
  const auto columns = MatrixView::by_columns(design.data(), terms, sample.rows);
  std::vector<double> expected(terms * terms);
  for (Index k = 0; k < terms * terms; ++k)
    expected[k] = kernel_between(Linear{}, columns, k / terms, columns, k % terms);
  EXPECT_LE(distance(gram_matrix(context(), map, sample.x()), expected), 1e-10);
}

TEST(LargePolynomials, SummedAsMomentsGiveTheSameFit) {
  Context context("cpu");
  const Sample sample = noise(30'000, 7);
  const Sample targets = noise(30'000, 2, 2);
  std::vector<double> weights = uniform(sample.rows, 3);
  for (double& weight : weights) weight = std::max(weight + 0.9, 0.0);
  const Targets y = Targets(targets.x()).with_weights(weights);
  const auto by_qr = fit(context, LeastSquares{.basis = "poly:3", .solver = Solver::qr}, sample.x(), y);
  const auto by_gram = fit(context, LeastSquares{.basis = "poly:3", .solver = Solver::cholesky}, sample.x(), y);
  EXPECT_EQ(by_gram.summary.solver, "cholesky");
  for (Index t = 0; t < 119; ++t) {
    EXPECT_NEAR(by_gram.summary.targets[1].estimates[t].t, by_qr.summary.targets[1].estimates[t].t, 1e-10);
  }
}

TEST_P(Matrices, TheKernelMatrixFollowsTheFormulas) {
  Context limited = open({.memory = 256 << 10});
  for (const auto& [rows, points, columns] : {std::array{1, 1, 1}, {1025, 31, 3}, {33, 130, 140}}) {
    const Sample x = noise(rows, columns);
    const Sample z = noise(points, columns, 2);
    for (Kernel kernel : every_kernel(columns)) {
      std::visit([](auto& chosen) { chosen.scale = 3; }, kernel);
      std::vector<double> expected(x.rows * z.rows);
      for (Index k = 0; k < std::ssize(expected); ++k) {
        expected[k] = kernel_between(kernel, x.x(), k / points, z.x(), k % points);
      }
      EXPECT_LE(distance(kernel_matrix(limited, kernel, x.x(), z.x()), expected), 1e-12) << kernel.index();
    }
  }
}

class DeviceData : public OnDevice {
 protected:
  DeviceSpan room(Index size) {
    const DeviceSpan span(held_.emplace_back(device().data().allocate(size))->output().data, size);
    download(span);  // memory is allocated in a stream's order, so another stream must wait for that
    return span;
  }
  DeviceView upload(const MatrixView& x) {
    double* data = room(x.rows() * x.columns()).data();
    device().passes().write({detail::identity_plan(x.columns()), x}, {data, true}, {});
    return DeviceView(MatrixView::by_rows(data, x.rows(), x.columns()));
  }
  std::vector<double> download(DeviceSpan span) {
    return device().data().gather({MatrixView::by_rows(span.data(), 1, span.size()), true}, first_numbers(1));
  }

 private:
  std::vector<std::unique_ptr<backend::Storage>> held_;
};
GRAMIAN_ON_DEVICES(DeviceData, "emulated", "gpu");

// The emulator's memory is unreadable to the host, so a read from there would end the test.
TEST_P(DeviceData, MatricesGoFromTheDeviceToTheDevice) {
  const Sample sample = noise(133, 3);
  const DeviceView x = upload(sample.x());
  Context callers = open({.stream = std::bit_cast<void*>(Index{2})});  // cudaStreamPerThread
  const FeatureMap map(callers, {.basis = "poly:2+spline:3+nystrom:4", .scale = Scale::standard}, x);
  const Index terms = std::ssize(map.terms());
  const DeviceSpan design = room(sample.rows * terms);
  const DeviceSpan gram = room(terms * terms);
  const DeviceSpan kernel = room(sample.rows * sample.rows);
  design_matrix(callers, map, x, design);
  gram_matrix(callers, map, x, gram);
  kernel_matrix(callers, Rbf{}, x, x, kernel);
  Context cpu("cpu");
  EXPECT_LE(distance(download(design), design_matrix(cpu, map, sample.x())), 1e-12);
  EXPECT_LE(distance(download(gram), gram_matrix(cpu, map, sample.x())), 1e-11);
  EXPECT_LE(distance(download(kernel), kernel_matrix(cpu, Rbf{}, sample.x(), sample.x())), 1e-13);
  EXPECT_THAT([&] { gram_matrix(callers, map, x, design); }, fails_with<OptionError>("room for"));
  EXPECT_THAT([&] { gram_matrix(cpu, map, x); }, fails_with<OptionError>("on a device"));
}

TEST_P(DeviceData, EveryKindFitsAndPredictsThem) {
  const Sample sample = blobs(90, 3, 3, 0.6);
  std::vector<double> weights = uniform(sample.rows, 3);
  for (double& weight : weights) weight = std::max(weight + 0.8, 0.0);
  const DeviceView x = upload(sample.x());
  const Targets y =
      Targets(upload(VectorView(sample.y).as_column())).with_weights(upload(VectorView(weights).as_column()));
  Context cpu("cpu");
  const auto expect_same = [&](const auto& options) {
    const Model ours = fit(context(), options, x, y).model;
    const Model theirs = fit(cpu, options, sample.x(), Targets(sample.y).with_weights(weights)).model;
    EXPECT_LE(distance(decision_values(context(), ours, x), decision_values(cpu, theirs, sample.x())), 1e-6)
        << ours.kind();
  };
  expect_same(LeastSquares{.basis = {"spline:4+gaussian:3", {"x1*x2"}}});
  expect_same(KernelRidge{.scale = Scale::range});
  expect_same(Logistic{.ridge = 1});
  expect_same(Lda{});
  expect_same(Svc{.tol = 1e-8});
}

}  // namespace
}  // namespace gramian::test
