// The cuBLAS and cuSOLVER calls in use, under their real declarations, on CBLAS and LAPACKE.
// They check their arguments as NVIDIA's documents say, and that each array lies in device memory.
#include <cblas.h>
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <lapacke.h>

#include <algorithm>
#include <cstdint>

#include "emulator.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): NVIDIA's names
struct cublasContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnParams {};

namespace {

using emulator::enqueue;
using emulator::on_device;
using std::int64_t;

// An unlikely size, so that a caller that does not ask for it is caught.
constexpr std::size_t potrf_device_bytes = 1048;
constexpr std::size_t potrf_host_bytes = 72;

int narrow(int64_t size) { return static_cast<int>(size); }
CBLAS_TRANSPOSE transpose(cublasOperation_t op) { return op == CUBLAS_OP_N ? CblasNoTrans : CblasTrans; }
char triangle(cublasFillMode_t fill) { return fill == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U'; }

// For op(A) of this shape.
template <class T>
bool is_matrix(const T* a, int64_t rows, int64_t columns, int64_t leading, cublasOperation_t op = CUBLAS_OP_N) {
  if (op != CUBLAS_OP_N) std::swap(rows, columns);
  if (rows < 0 || columns < 0 || leading < std::max<int64_t>(1, rows)) return false;
  return rows == 0 || columns == 0 || on_device(a, (((columns - 1) * leading) + rows) * sizeof(T));
}

template <class T, class Gemm>
cublasStatus_t gemm(Gemm run, cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m,
                    int64_t n, int64_t k, T alpha, const T* a, int64_t lda, const T* b, int64_t ldb, T beta, T* c,
                    int64_t ldc) {
  if (!is_matrix(a, m, k, lda, op_a) || !is_matrix(b, k, n, ldb, op_b) || !is_matrix(c, m, n, ldc)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream, [=] {
    run(CblasColMajor, transpose(op_a), transpose(op_b), narrow(m), narrow(n), narrow(k), alpha, a, narrow(lda), b,
        narrow(ldb), beta, c, narrow(ldc));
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

cublasStatus_t cublasDgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                                            int64_t m, int64_t n, int64_t k, const double* alpha, const double* a,
                                            int64_t lda, long long stride_a, const double* b, int64_t ldb,
                                            long long stride_b, const double* beta, double* c, int64_t ldc,
                                            long long stride_c, int64_t count) {
  // The results may not overlap.
  cublasStatus_t status = count >= 0 && stride_c >= ldc * n ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
  for (int64_t i = 0; i < count && status == CUBLAS_STATUS_SUCCESS; ++i) {
    status = cublasDgemm_64(handle, op_a, op_b, m, n, k, alpha, a + (i * stride_a), lda, b + (i * stride_b), ldb, beta,
                            c + (i * stride_c), ldc);
  }
  return status;
}

cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t op, int64_t n, int64_t k,
                              const double* alpha, const double* a, int64_t lda, const double* beta, double* c,
                              int64_t ldc) {
  if (!is_matrix(a, n, k, lda, op) || !is_matrix(c, n, n, ldc)) return CUBLAS_STATUS_INVALID_VALUE;
  enqueue(handle->stream, [=, alpha = *alpha, beta = *beta] {
    cblas_dsyrk(CblasColMajor, triangle(fill) == 'L' ? CblasLower : CblasUpper, transpose(op), narrow(n), narrow(k),
                alpha, a, narrow(lda), beta, c, narrow(ldc));
  });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemv_64(cublasHandle_t handle, cublasOperation_t op, int64_t m, int64_t n, const double* alpha,
                              const double* a, int64_t lda, const double* x, int64_t x_step, const double* beta,
                              double* y, int64_t y_step) {
  const bool plain = op == CUBLAS_OP_N;
  if (!is_matrix(a, m, n, lda) || !is_matrix(x, 1, plain ? n : m, x_step) || !is_matrix(y, 1, plain ? m : n, y_step)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream, [=, alpha = *alpha, beta = *beta] {
    cblas_dgemv(CblasColMajor, transpose(op), narrow(m), narrow(n), alpha, a, narrow(lda), x, narrow(x_step), beta, y,
                narrow(y_step));
  });
  return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  *params = new cusolverDnParams;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  delete params;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t /*handle*/, cusolverDnParams_t /*params*/,
                                             cublasFillMode_t /*fill*/, int64_t n, cudaDataType type, const void* a,
                                             int64_t lda, cudaDataType compute, std::size_t* device_bytes,
                                             std::size_t* host_bytes) {
  *device_bytes = potrf_device_bytes;
  *host_bytes = potrf_host_bytes;
  const bool valid = type == CUDA_R_64F && compute == type && is_matrix(static_cast<const double*>(a), n, n, lda);
  return valid ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, cublasFillMode_t fill,
                                  int64_t n, cudaDataType type, void* a, int64_t lda, cudaDataType compute,
                                  void* device_space, std::size_t device_bytes, void* host_space,
                                  std::size_t host_bytes, int* info) {
  auto* matrix = static_cast<double*>(a);
  if (type != CUDA_R_64F || compute != type || !is_matrix(matrix, n, n, lda) || !on_device(info, sizeof(int)) ||
      device_bytes < potrf_device_bytes || !on_device(device_space, device_bytes) || host_bytes < potrf_host_bytes ||
      on_device(host_space, 1)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream,
          [=] { *info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, triangle(fill), narrow(n), matrix, narrow(lda)); });
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrs(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, cublasFillMode_t fill,
                                  int64_t n, int64_t sides, cudaDataType type_a, const void* a, int64_t lda,
                                  cudaDataType type_b, void* b, int64_t ldb, int* info) {
  const auto* factor = static_cast<const double*>(a);
  auto* right = static_cast<double*>(b);
  if (type_a != CUDA_R_64F || type_b != type_a || !is_matrix(factor, n, n, lda) || !is_matrix(right, n, sides, ldb) ||
      !on_device(info, sizeof(int))) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream, [=] {
    *info = LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, triangle(fill), narrow(n), narrow(sides), factor, narrow(lda), right,
                                narrow(ldb));
  });
  return CUSOLVER_STATUS_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
