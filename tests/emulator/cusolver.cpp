// The cuSOLVER calls in use, under their real declarations, on LAPACKE. They check their arguments as NVIDIA's
// documents say.
#include <cusolverDn.h>
#include <lapacke.h>

#include <cmath>
#include <vector>

#include "arguments.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): NVIDIA's names
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
  bool repeatable = false;
};
struct cusolverDnParams {};

using namespace emulator;

namespace {

// Unlikely sizes, so that a caller that does not ask for them is caught.
constexpr std::size_t device_need = 1048;
constexpr std::size_t host_need = 72;

char triangle(cublasFillMode_t fill) { return fill == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U'; }
double* doubles(void* data) { return static_cast<double*>(data); }

bool is_real(cudaDataType type, const void* a, int64_t rows, int64_t columns, int64_t leading) {
  return type == CUDA_R_64F && is_matrix(static_cast<const double*>(a), rows, columns, leading);
}

cusolverStatus_t answer_query(bool valid, std::size_t* device_bytes, std::size_t* host_bytes) {
  *device_bytes = device_need;
  *host_bytes = host_need;
  return valid ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

// Some of cuSOLVER's routines write `info` only when they fail.
void report(int result, int* info) {
  if (result != 0) *info = result;
}

// At an order that is a multiple of 32, cuSOLVER can miss a last pivot that is not positive, and take its root.
int cholesky(char uplo, int n, double* a, int lda) {
  const int result = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, uplo, n, a, lda);
  if (result == 0 || result != n || n % 32 != 0) return result;
  a[std::ptrdiff_t{n - 1} * (lda + 1)] = NAN;
  return 0;
}

struct WorkSpace {
  void* device;
  std::size_t device_bytes;
  void* host;
  std::size_t host_bytes;
  int* info;
};

// query(device bytes, host bytes) checks the routine's own arguments, and run() returns its info.
template <class Query, class Run>
cusolverStatus_t queue(cusolverDnHandle_t handle, WorkSpace space, const Query& query, const Run& run) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  if (query(&device_bytes, &host_bytes) != CUSOLVER_STATUS_SUCCESS || !on_device(space.info, sizeof(int)) ||
      space.device_bytes < device_bytes || !on_device(space.device, space.device_bytes) ||
      space.host_bytes < host_bytes || on_device(space.host, 1)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream, [=] { report(run(), space.info); });
  return CUSOLVER_STATUS_SUCCESS;
}

}  // namespace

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

cusolverStatus_t cusolverDnSetDeterministicMode(cusolverDnHandle_t handle, cusolverDeterministicMode_t mode) {
  handle->repeatable = mode == CUSOLVER_DETERMINISTIC_RESULTS;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t /*handle*/, cusolverDnParams_t /*params*/,
                                             cublasFillMode_t /*fill*/, int64_t n, cudaDataType type, const void* a,
                                             int64_t lda, cudaDataType compute, std::size_t* device_bytes,
                                             std::size_t* host_bytes) {
  return answer_query(compute == type && is_real(type, a, n, n, lda), device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t params, cublasFillMode_t fill,
                                  int64_t n, cudaDataType type, void* a, int64_t lda, cudaDataType compute,
                                  void* device_space, std::size_t device_bytes, void* host_space,
                                  std::size_t host_bytes, int* info) {
  return queue(
      handle, {device_space, device_bytes, host_space, host_bytes, info},
      [&](auto... sizes) {
        return cusolverDnXpotrf_bufferSize(handle, params, fill, n, type, a, lda, compute, sizes...);
      },
      [=] { return cholesky(triangle(fill), narrow(n), doubles(a), narrow(lda)); });
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, int64_t m,
                                             int64_t n, cudaDataType type, const void* a, int64_t lda,
                                             cudaDataType tau_type, const void* tau, cudaDataType compute,
                                             std::size_t* device_bytes, std::size_t* host_bytes) {
  return answer_query(handle->repeatable && compute == type && is_real(type, a, m, n, lda) &&
                          is_real(tau_type, tau, 1, std::min(m, n), 1),
                      device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m, int64_t n,
                                  cudaDataType type, void* a, int64_t lda, cudaDataType tau_type, void* tau,
                                  cudaDataType compute, void* device_space, std::size_t device_bytes, void* host_space,
                                  std::size_t host_bytes, int* info) {
  return queue(
      handle, {device_space, device_bytes, host_space, host_bytes, info},
      [&](auto... sizes) {
        return cusolverDnXgeqrf_bufferSize(handle, params, m, n, type, a, lda, tau_type, tau, compute, sizes...);
      },
      [=] {
        std::vector<double> work(64 * n);
        return LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, narrow(m), narrow(n), doubles(a), narrow(lda), doubles(tau),
                                   work.data(), narrow(64 * n));
      });
}

cusolverStatus_t cusolverDnXgesvd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/,
                                             signed char /*job_u*/, signed char /*job_vt*/, int64_t m, int64_t n,
                                             cudaDataType type, const void* a, int64_t lda, cudaDataType s_type,
                                             const void* s, cudaDataType u_type, const void* u, int64_t ldu,
                                             cudaDataType vt_type, const void* vt, int64_t ldvt, cudaDataType compute,
                                             std::size_t* device_bytes, std::size_t* host_bytes) {
  return answer_query(handle->repeatable && m >= n && compute == type && is_real(type, a, m, n, lda) &&
                          is_real(s_type, s, 1, n, 1) && is_real(u_type, u, m, m, ldu) &&
                          is_real(vt_type, vt, n, n, ldvt),
                      device_bytes, host_bytes);
}

cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t params, signed char job_u,
                                  signed char job_vt, int64_t m, int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType s_type, void* s, cudaDataType u_type, void* u, int64_t ldu,
                                  cudaDataType vt_type, void* vt, int64_t ldvt, cudaDataType compute,
                                  void* device_space, std::size_t device_bytes, void* host_space,
                                  std::size_t host_bytes, int* info) {
  return queue(
      handle, {device_space, device_bytes, host_space, host_bytes, info},
      [&](auto... sizes) {
        return cusolverDnXgesvd_bufferSize(handle, params, job_u, job_vt, m, n, type, a, lda, s_type, s, u_type, u, ldu,
                                           vt_type, vt, ldvt, compute, sizes...);
      },
      [=] {
        std::vector<double> unconverged(n);
        return LAPACKE_dgesvd(LAPACK_COL_MAJOR, static_cast<char>(job_u), static_cast<char>(job_vt), narrow(m),
                              narrow(n), doubles(a), narrow(lda), doubles(s), doubles(u), narrow(ldu), doubles(vt),
                              narrow(ldvt), unconverged.data());
      });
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
    report(LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, triangle(fill), narrow(n), narrow(sides), factor, narrow(lda), right,
                               narrow(ldb)),
           info);
  });
  return CUSOLVER_STATUS_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
