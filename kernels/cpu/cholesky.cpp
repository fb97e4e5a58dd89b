#include <lapacke.h>

#include <algorithm>

#include "cpu/blas.hpp"
#include "cpu/gram.hpp"

namespace gramian::backend::cpu {
namespace {

class LapackFactor final : public Factor {
 public:
  // A block column at a time, since one call on a large matrix could not be stopped for minutes.
  LapackFactor(std::vector<double> matrix, int order, int threads, const Watch& watch)
      : factor_(std::move(matrix)), order_(order), threads_(threads) {
    const BlasThreads scope(threads_);
    constexpr int block = 192;
    for (int first = 0; first < order && failed_ < 0; first += block) {
      watch.reached(first, order);
      const int size = std::min(block, order - first);
      const int below = order - first - size;
      double* diagonal = &factor_[(Index{first} * order) + first];
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, size + below, size, first, -1, &factor_[first], order,
                  &factor_[first], order, 1, diagonal, order);
      if (const int info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, diagonal, order); info != 0) {
        failed_ = first + info - 1;
      } else {
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, below, size, 1, diagonal, order,
                    diagonal + size, order);
      }
    }
  }

  [[nodiscard]] Index failed_column() const override { return failed_; }

  void solve(std::span<double> b) override {
    const BlasThreads scope(threads_);
    for (const auto side : {CblasNoTrans, CblasTrans}) {
      cblas_dtrsv(CblasColMajor, CblasLower, side, CblasNonUnit, order_, factor_.data(), order_, b.data(), 1);
    }
  }

 private:
  std::vector<double> factor_;
  int order_;
  int threads_;
  Index failed_ = -1;
};

}  // namespace

std::unique_ptr<Factor> cholesky(std::vector<double> matrix, Index order, Resources resources, const Watch& watch) {
  return std::make_unique<LapackFactor>(std::move(matrix), blas_size(order), resources.threads, watch);
}

}  // namespace gramian::backend::cpu
