#pragma once

#include <cblas.h>
#include <omp.h>

#include <gramian/error.hpp>
#include <gramian/views.hpp>
#include <utility>

namespace gramian::backend::cpu {

// A size for BLAS and LAPACK, whose integers have 32 bits. They only ever see a chunk of the rows.
inline int blas_size(Index size) {
  if (!std::in_range<int>(size)) throw Error("a matrix is too large for BLAS");
  return static_cast<int>(size);
}

// OpenBLAS's OpenMP build takes its thread count from the calling thread's OpenMP setting. This sets it for a scope.
class BlasThreads {
 public:
  explicit BlasThreads(int threads) { omp_set_num_threads(threads); }
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

}  // namespace gramian::backend::cpu
