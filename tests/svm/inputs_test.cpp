// Sparse, precomputed and custom kernels must each give the dense formula's model.
#include "support/devices.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using KernelInputs = OnDevice;
GRAMIAN_ON_EVERY_DEVICE(KernelInputs);

// The columns go `spacing` apart, and each row's entries last to first.
SparseMatrix sparse_of(const Sample& sample, int spacing) {
  SparseMatrix matrix{sample.columns * spacing};
  for (Index i = 0; i < sample.rows; ++i) {
    for (auto c = static_cast<int>(sample.columns); c-- > 0;) {
      if (sample.x()(i, c) == 0) continue;
      matrix.indices.push_back(c * spacing);
      matrix.values.push_back(sample.x()(i, c));
    }
    matrix.starts.push_back(std::ssize(matrix.values));
  }
  return matrix;
}

TEST_P(KernelInputs, SparseRowsGiveTheDenseAnswer) {
  const Sample train = thinned(blobs(330, 40, 2, 1));
  const Sample test = thinned(blobs(70, 40, 2, 1, 2));
  Context cpu("cpu");
  for (const Kernel& kernel : every_kernel(8)) {
    const Svc options{.kernel = kernel, .cost = 0.5, .tol = 1e-6, .solver = SvmSolver::decomposition};
    const std::vector<double> expected = decision_values(cpu, fit(cpu, options, train.x(), train.y).model, test.x());
    for (const int spacing : {1, 300}) {
      SCOPED_TRACE(testing::Message() << "kernel " << kernel.index() << ", spacing " << spacing);
      const Model model =
          Model::from_bytes(fit(context(), options, sparse_of(train, spacing), train.y).model.to_bytes());
      EXPECT_EQ(model.sparse_support_vectors() != nullptr, spacing > 1);
      EXPECT_LE(distance(decision_values(context(), model, sparse_of(test, spacing)), expected), 1e-4);
      std::vector<double> row(test.columns * spacing);
      for (Index c = 0; c < test.columns; ++c) row[c * spacing] = test.x()(0, c);
      EXPECT_NEAR(RowPredictor(model).decision_values(row)[0], expected[0], 1e-4);
      EXPECT_NEAR(decision_values(context(), model, as_row(row))[0], expected[0], 1e-4);
    }
  }
}

TEST_P(KernelInputs, EveryKindTakesSparseRows) {
  const Sample sample = thinned(blobs(120, 20, 2, 1));
  const auto expect_same = [&](const auto& options) {
    const Model model = fit(context(), options, sparse_of(sample, 1), sample.y).model;
    EXPECT_LE(distance(decision_values(context(), model, sparse_of(sample, 1)),
                       decision_values(context(), fit(context(), options, sample.x(), sample.y).model, sample.x())),
              1e-7)
        << model.kind();
  };
  expect_same(LeastSquares{.scale = Scale::standard, .ridge = 1});
  expect_same(KernelRidge{});
  expect_same(Logistic{.ridge = 1});
  expect_same(Svr{Linear{}});
  EXPECT_THAT([] { Features(SparseMatrix{3, {0, 2}, {1, 1}, {1, 2}}); }, fails_with("twice"));
  EXPECT_THAT([] { Features(SparseMatrix{3, {0, 1}, {3}, {1}}); }, fails_with("column 3"));
}

TEST_P(KernelInputs, PrecomputedAndCustomKernelsGiveTheFormulasAnswer) {
  const Sample train = blobs(90, 3, 3, 1);
  const Sample test = blobs(33, 3, 3, 1, 2);
  const Rbf formula{0.5};
  const std::vector<double> square = kernel_matrix(context(), formula, train.x(), train.x());
  const std::vector<double> across = kernel_matrix(context(), formula, test.x(), train.x());
  const KernelCallable function = [&](auto x, auto z) { return kernel_between(formula, as_row(x), 0, as_row(z), 0); };
  const auto expect_same = [&](auto options) {
    options.tol = 1e-8;
    options.kernel = Rbf{0.5, 2};
    const std::vector<double> expected =
        decision_values(context(), fit(context(), options, train.x(), train.y).model, test.x());
    options.kernel = Precomputed{2};
    const Model precomputed = fit(context(), options, MatrixView::by_rows(square.data(), 90, 90), train.y).model;
    EXPECT_LE(distance(decision_values(context(), Model::from_bytes(precomputed.to_bytes()),
                                       MatrixView::by_rows(across.data(), 33, 90)),
                       expected),
              1e-6);
    options.kernel = CustomKernel{function, 2};
    const std::vector<std::byte> bytes = fit(context(), options, train.x(), train.y).model.to_bytes();
    EXPECT_THAT([&] { Model::from_bytes(bytes); }, fails_with("callable"));
    const Model custom = Model::from_bytes(bytes, {}, function);
    EXPECT_LE(distance(decision_values(context(), custom, test.x()), expected), 1e-6);
    EXPECT_NEAR(RowPredictor(custom).decision_values(test.row(0))[0], expected[0], 1e-6);
  };
  expect_same(Svc{});
  expect_same(NuSvr{});
  expect_same(KernelRidge{});
  EXPECT_THAT([&] { fit(context(), Svc{Precomputed{}}, train.x(), train.y); }, fails_with("a column for each row"));
  EXPECT_THAT([&] { fit(context(), Svc{Precomputed{}}, noise(90, 90).x(), train.y); }, fails_with("symmetric"));
}

TEST_P(KernelInputs, RbfKeepsItsDigitsFarFromTheMean) {
  const std::vector<double> x{1e9, 1e9 + 1, 0};
  const MatrixView rows = VectorView(x).as_column();
  EXPECT_LE(distance(kernel_matrix(context(), Rbf{1.0}, rows.slice(0, 1), rows), std::array{1.0, std::exp(-1.0), 0.0}),
            1e-6);
  const auto [model, summary] = fit(context(), Svc{Rbf{1.0}, 100}, rows, std::vector{0, 1, 0});
  EXPECT_TRUE(summary.converged);
  EXPECT_LE(distance(decision_values(context(), model, rows), std::array{-1.0, 1.0, -1.0}), 1e-3);
}

}  // namespace
}  // namespace gramian::test
