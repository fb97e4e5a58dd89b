// Factorisations, by LAPACK. Where it can, each goes a block at a time: one large call could not be stopped for
// minutes.
#include <algorithm>
#include <cmath>

#include "cpu/blas.hpp"
#include "cpu/operations.hpp"

namespace gramian::backend::cpu {
namespace {

constexpr int block = 192;

// The lower triangle becomes L, with LLᵀ = A.
bool factor(double* a, int order, const Watch& watch) {
  for (int first = 0; first < order; first += block) {
    watch.reached(first, order);
    const int size = std::min(block, order - first);
    const int below = order - first - size;
    double* diagonal = a + (Index{first} * order) + first;
    blas()->dgemm(CblasColMajor, CblasNoTrans, CblasTrans, size + below, size, first, -1, a + first, order, a + first,
                  order, 1, diagonal, order);
    int fault = 0;
    blas()->dpotrf("L", &size, diagonal, &order, &fault, 1);
    if (fault != 0) return false;
    blas()->dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, below, size, 1, diagonal, order,
                  diagonal + size, order);
  }
  return true;
}

class Lapack final : public Algebra {
 public:
  explicit Lapack(int threads) : threads_(threads) {}

  std::optional<Dense> cholesky(Dense a, const Watch& watch) override {
    const BlasThreads scope(1, team_for(std::pow(a.rows, 3) / 3, threads_));
    if (!factor(a.values.data(), blas_size(a.rows), watch)) return std::nullopt;
    return a.upper_from_lower();
  }

  // Solving RZ = I makes RZ − I small, which is the side that matters. dtrtri does that for ZR − I.
  Dense invert(const Dense& upper, const Watch& watch) override {
    const BlasThreads scope(1, team_for(std::pow(upper.rows, 3) / 3, threads_));
    const int order = blas_size(upper.rows);
    Dense inverse = Dense::identity(order);
    for (int first = 0; first < order; first += block) {
      watch.reached(first, order);
      const int size = std::min(block, order - first);
      blas()->dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, first + size, size, 1,
                    upper.values.data(), order, &inverse(0, first), order);
    }
    return inverse;
  }

  SingularVectors svd(Dense a) override {
    const BlasThreads scope(1, team_for(4 * std::pow(a.rows, 2) * static_cast<double>(a.columns), threads_));
    const int rows = blas_size(a.rows);
    const int columns = blas_size(a.columns);
    SingularVectors result{std::vector<double>(columns), {rows, rows}};
    Dense right{columns, columns};
    std::vector<int> integers(8 * a.columns);
    const auto run = [&](double* space, int size) {
      int fault = 0;
      blas()->dgesdd("A", &rows, &columns, a.values.data(), &rows, result.values.data(), result.left.values.data(),
                     &rows, right.values.data(), &columns, space, &size, integers.data(), &fault, 1);
      if (fault != 0) throw Error("LAPACK's SVD did not converge");
    };
    // LAPACK adds up its work space in 32 bits, and prints if that overflows.
    blas_size((5 * a.columns * a.columns) + (128 * a.rows));
    double size = 0;
    run(&size, -1);
    std::vector<double> space(static_cast<Index>(size));
    run(space.data(), blas_size(std::ssize(space)));
    return result;
  }

  bool solve(Storage& a, std::span<const double> diagonal, std::span<double> b, const Watch& watch) override {
    const BlasThreads scope(1, team_for(std::pow(b.size(), 3) / 3, threads_));
    const int order = blas_size(std::ssize(b));
    double* matrix = a.output().data;
    for (Index j = 0; j < order; ++j) matrix[(j * order) + j] += diagonal[j];
    if (!factor(matrix, order, watch)) return false;
    for (const auto side : {CblasNoTrans, CblasTrans}) {
      blas()->dtrsv(CblasColMajor, CblasLower, side, CblasNonUnit, order, matrix, order, b.data(), 1);
    }
    return true;
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Algebra> make_algebra(int threads) { return std::make_unique<Lapack>(threads); }

}  // namespace gramian::backend::cpu
