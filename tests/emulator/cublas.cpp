// The cuBLAS calls in use, under their real declarations, on CBLAS. They check their arguments as NVIDIA's documents
// say.
#include <cblas.h>

#include "arguments.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): NVIDIA's names
struct cublasContext {
  cudaStream_t stream = nullptr;
};

using namespace emulator;

namespace {

CBLAS_TRANSPOSE transpose(cublasOperation_t op) { return op == CUBLAS_OP_N ? CblasNoTrans : CblasTrans; }
CBLAS_UPLO triangle(cublasFillMode_t fill) { return fill == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper; }

// The planted fault is an error about as large as TF32's.
template <class T>
T as_planted(T alpha) {
  return is_planted("wrong-products") ? alpha * static_cast<T>(1.001) : alpha;
}

template <class Routine>
cublasStatus_t triangular(Routine run, cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,
                          cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n, double alpha,
                          const double* a, int64_t lda, double* b, int64_t ldb) {
  const bool left = side == CUBLAS_SIDE_LEFT;
  if (!is_matrix(a, left ? m : n, left ? m : n, lda) || !is_matrix(b, m, n, ldb)) return CUBLAS_STATUS_INVALID_VALUE;
  enqueue(handle->stream, [=] {
    run(CblasColMajor, left ? CblasLeft : CblasRight, triangle(fill), transpose(op),
        diagonal == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit, narrow(m), narrow(n), alpha, a, narrow(lda), b,
        narrow(ldb));
  });
  return CUBLAS_STATUS_SUCCESS;
}

template <class T, class Gemm>
cublasStatus_t gemm(Gemm run, cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m,
                    int64_t n, int64_t k, T alpha, const T* a, int64_t lda, const T* b, int64_t ldb, T beta, T* c,
                    int64_t ldc) {
  if (!is_matrix(a, m, k, lda, op_a) || !is_matrix(b, k, n, ldb, op_b) || !is_matrix(c, m, n, ldc)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream, [=] {
    run(CblasColMajor, transpose(op_a), transpose(op_b), narrow(m), narrow(n), narrow(k), as_planted(alpha), a,
        narrow(lda), b, narrow(ldb), beta, c, narrow(ldc));
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an argument is invalid"; }

cublasStatus_t cublasSgemm_64(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m,
                              int64_t n, int64_t k, const float* alpha, const float* a, int64_t lda, const float* b,
                              int64_t ldb, const float* beta, float* c, int64_t ldc) {
  return gemm(cblas_sgemm, handle, op_a, op_b, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

cublasStatus_t cublasDgemm_64(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m,
                              int64_t n, int64_t k, const double* alpha, const double* a, int64_t lda, const double* b,
                              int64_t ldb, const double* beta, double* c, int64_t ldc) {
  return gemm(cblas_dgemm, handle, op_a, op_b, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

// The lists are in device memory, so the results can be checked only when the work runs. The strided form of this
// call is left out on purpose: a chunk's slices interleave, which it may refuse.
cublasStatus_t cublasDgemmBatched_64(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m,
                                     int64_t n, int64_t k, const double* alpha, const double* const a[], int64_t lda,
                                     const double* const b[], int64_t ldb, const double* beta, double* const c[],
                                     int64_t ldc, int64_t count) {
  if (!is_matrix(a, count, 1, count) || !is_matrix(b, count, 1, count) || !is_matrix(c, count, 1, count))
    return CUBLAS_STATUS_INVALID_VALUE;
  enqueue(handle->stream, [=, alpha = as_planted(*alpha), beta = *beta] {
    for (int64_t i = 0; i < count; ++i) {
      if (i > 0 && c[i] - c[i - 1] < ldc * n) return fault("the results of a batched product overlap");
      cblas_dgemm(CblasColMajor, transpose(op_a), transpose(op_b), narrow(m), narrow(n), narrow(k), alpha, a[i],
                  narrow(lda), b[i], narrow(ldb), beta, c[i], narrow(ldc));
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t op, int64_t n, int64_t k,
                              const double* alpha, const double* a, int64_t lda, const double* beta, double* c,
                              int64_t ldc) {
  if (!is_matrix(a, n, k, lda, op) || !is_matrix(c, n, n, ldc)) return CUBLAS_STATUS_INVALID_VALUE;
  enqueue(handle->stream, [=, alpha = *alpha, beta = *beta] {
    cblas_dsyrk(CblasColMajor, triangle(fill), transpose(op), narrow(n), narrow(k), alpha, a, narrow(lda), beta, c,
                narrow(ldc));
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDtrsm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op,
                              cublasDiagType_t diagonal, int64_t m, int64_t n, const double* alpha, const double* a,
                              int64_t lda, double* b, int64_t ldb) {
  return triangular(cblas_dtrsm, handle, side, fill, op, diagonal, m, n, *alpha, a, lda, b, ldb);
}

// Only in place.
cublasStatus_t cublasDtrmm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op,
                              cublasDiagType_t diagonal, int64_t m, int64_t n, const double* alpha, const double* a,
                              int64_t lda, const double* b, int64_t ldb, double* c, int64_t ldc) {
  if (b != c || ldb != ldc) return CUBLAS_STATUS_NOT_SUPPORTED;
  return triangular(cblas_dtrmm, handle, side, fill, op, diagonal, m, n, *alpha, a, lda, c, ldc);
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
