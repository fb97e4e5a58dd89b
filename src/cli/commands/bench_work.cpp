#include "cli/commands/bench_work.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>

namespace gramian::cli {
namespace {

constexpr Index probe_rows = 200;
// The Gram engine solves to nearly every digit. The others stop at a `tol` of 1e-3, or at a gap, by paths that differ.
constexpr double direct_tolerance = 1e-8;
constexpr double iterated_tolerance = 0.02;
constexpr double bench_gap = 1e-7;

// From −1 to 1, and the same under any standard library.
double draw(std::mt19937_64& generator) { return (static_cast<double>(generator() >> 11) * 0x1p-52) - 1; }

// Overlapping cubes, one for each class. With no classes, the target is a noisy wave over one cube.
BenchData dense_data(Index rows, Index columns, Index classes) {
  std::mt19937_64 generator(rows);
  std::vector<double> centres(std::max<Index>(classes, 1) * columns);
  for (double& centre : centres) centre = classes > 0 ? 2.5 * draw(generator) / std::sqrt(columns) : 0;
  std::vector<double> values(rows * columns);
  std::vector<double> y(rows);
  for (Index i = 0; i < rows; ++i) {
    const Index label = i % std::max<Index>(classes, 1);
    for (Index c = 0; c < columns; ++c) values[(i * columns) + c] = centres[(label * columns) + c] + draw(generator);
    const double* row = &values[i * columns];
    y[i] = classes > 0 ? static_cast<double>(label) : std::sin(3 * row[0]) + (row[0] * row[1]) + (draw(generator) / 8);
  }
  const auto kept = std::make_shared<const std::vector<double>>(std::move(values));
  const MatrixView view = MatrixView::by_rows(kept->data(), rows, columns);
  return {view, std::move(y), view.slice(0, std::min(rows, probe_rows)), kept};
}

// Each row has 20 nonzeros, and its class is the sign of a noisy sum of them.
BenchData sparse_data(Index rows, Index columns) {
  constexpr Index nonzeros = 20;
  std::mt19937_64 generator(rows);
  SparseMatrix x{columns};
  SparseMatrix probe;
  std::vector<double> y;
  for (Index i = 0; i < rows; ++i) {
    double sum = draw(generator) / 2;
    for (Index k = 0, run = columns / nonzeros; k < nonzeros; ++k) {
      const auto place = static_cast<Index>(std::pow(std::abs(draw(generator)), 3) * static_cast<double>(run - 1));
      x.indices.push_back(static_cast<std::int32_t>((k * run) + place));
      x.values.push_back((1.5 + draw(generator)) / 6);
      sum += x.values.back() * std::sin(x.indices.back());
    }
    x.starts.push_back(std::ssize(x.values));
    y.push_back(sum > 0 ? 1 : 0);
    if (i + 1 == std::min(rows, probe_rows)) probe = x;
  }
  return {std::move(x), std::move(y), std::move(probe)};
}

}  // namespace

// The full sizes keep each fit to some seconds on one core.
std::vector<BenchWork> bench_work(bool quick) {
  const auto dense = [quick](Index rows, Index few_rows, Index columns, Index classes) {
    return [=] { return dense_data(quick ? few_rows : rows, columns, classes); };
  };
  const auto sparse = [quick](Index rows, Index few_rows) {
    return [=] { return sparse_data(quick ? few_rows : rows, quick ? 2000 : 50'000); };
  };
  const Search grid{.cost = {0.1, 1, 10}, .gamma = {0.01, 0.03, 0.1}, .folds = quick ? 2 : 5};
  return {
      {"least squares, poly:3", LeastSquares{.basis = "poly:3"}, dense(2'000'000, 600, quick ? 3 : 10, 0),
       direct_tolerance},
      {"least squares by SVD", LeastSquares{.basis = "poly:2", .solver = Solver::svd}, dense(500'000, 200, 6, 0),
       direct_tolerance},
      {"logistic, 3 classes", Logistic{.ridge = 1}, dense(500'000, 200, 20, 3), 100 * direct_tolerance},
      {"kernel ridge", KernelRidge{}, dense(5000, 100, 8, 0), direct_tolerance},
      {"iterative kernel ridge", KernelRidge{.gap = bench_gap}, dense(15'000, 100, 8, 0), iterated_tolerance},
      {"RBF svc", Svc{}, dense(100'000, 200, 16, 2), iterated_tolerance},
      {"RBF svc, 10 classes", Svc{}, dense(10'000, 60, quick ? 128 : 784, 10), iterated_tolerance},
      {"RBF svr", Svr{}, dense(30'000, 100, 8, 0), iterated_tolerance},
      {"RBF svc, sparse", Svc{.kernel = Rbf{0.5}}, sparse(20'000, 300), iterated_tolerance},
      {"narrow RBF svr", Svr{.kernel = Rbf{300.0}}, dense(200'000, 100, 2, 0), iterated_tolerance},
      {"linear svc", Svc{.kernel = Linear{}, .solver = SvmSolver::interior_point}, dense(1'000'000, 200, 28, 2),
       iterated_tolerance},
      {"logistic, sparse", Logistic{.ridge = 1, .solver = Solver::iterative, .gap = bench_gap}, sparse(500'000, 300),
       iterated_tolerance},
      {"iterative ridge, nystrom",
       LeastSquares{.basis = quick ? "nystrom:20" : "nystrom:1000",
                    .ridge = 0.01,
                    .solver = Solver::iterative,
                    .gap = bench_gap},
       dense(200'000, 300, 4, 0), iterated_tolerance},
      {"search of 9 RBF svc", Svc{}, dense(4000, 40, 57, 2), iterated_tolerance, grid},
  };
}

}  // namespace gramian::cli
