// The one cuSPARSE product in use, under its real declarations. The product with a dense matrix is left out on
// purpose, since none of its algorithms repeats bit for bit.
#include <cusparse.h>

#include "arguments.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): NVIDIA's names
struct cusparseContext {
  cudaStream_t stream = nullptr;
};

struct cusparseSpMatDescr {
  int64_t rows;
  int64_t columns;
  const int* starts;
  const int* positions;
  const void* values;
  cudaDataType type;
};

struct cusparseDnVecDescr {
  int64_t size;
  double* values;
};

using namespace emulator;

namespace {

constexpr std::size_t work_space = 256;

std::size_t size_of(cudaDataType type) { return type == CUDA_R_32F ? sizeof(float) : sizeof(double); }

}  // namespace

const char* cusparseGetErrorString(cusparseStatus_t /*status*/) { return "invalid argument"; }

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  *handle = new cusparseContext;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  delete handle;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t columns, int64_t entries,
                                   void* starts, void* positions, void* values, cusparseIndexType_t start_type,
                                   cusparseIndexType_t position_type, cusparseIndexBase_t base, cudaDataType type) {
  if (start_type != CUSPARSE_INDEX_32I || position_type != start_type || base != CUSPARSE_INDEX_BASE_ZERO ||
      !on_device(starts, (rows + 1) * sizeof(int)) || !on_device(positions, entries * sizeof(int)) ||
      !on_device(values, entries * size_of(type))) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  *matrix =
      new cusparseSpMatDescr{rows, columns, static_cast<int*>(starts), static_cast<int*>(positions), values, type};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t* vector, int64_t size, void* values, cudaDataType type) {
  if (type != CUDA_R_64F || !on_device(values, size * sizeof(double))) return CUSPARSE_STATUS_INVALID_VALUE;
  *vector = new cusparseDnVecDescr{size, static_cast<double*>(values)};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t vector) {
  delete vector;
  return CUSPARSE_STATUS_SUCCESS;
}

// Only the second algorithm repeats bit for bit, and only without a transpose.
cusparseStatus_t cusparseSpMV_bufferSize(cusparseHandle_t /*handle*/, cusparseOperation_t op, const void* /*alpha*/,
                                         cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x, const void* /*beta*/,
                                         cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t algorithm,
                                         std::size_t* bytes) {
  *bytes = work_space;
  const bool repeats = op == CUSPARSE_OPERATION_NON_TRANSPOSE && algorithm == CUSPARSE_SPMV_CSR_ALG2;
  const bool fits = a->rows == y->size && a->columns == x->size && a->type == CUDA_R_64F && type == CUDA_R_64F;
  return repeats && fits ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}

cusparseStatus_t cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t op, const void* alpha,
                              cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x, const void* beta,
                              cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t algorithm, void* space) {
  std::size_t bytes = 0;
  if (cusparseSpMV_bufferSize(handle, op, alpha, a, x, beta, y, type, algorithm, &bytes) != CUSPARSE_STATUS_SUCCESS ||
      !on_device(space, bytes)) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  enqueue(handle->stream, [gain = *static_cast<const double*>(alpha), kept = *static_cast<const double*>(beta),
                           matrix = *a, in = x->values, out = y->values] {
    for (int64_t i = 0; i < matrix.rows; ++i) {
      double sum = 0;
      for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k)
        sum += static_cast<const double*>(matrix.values)[k] * in[matrix.positions[k]];
      out[i] = (gain * sum) + (kept == 0 ? 0 : kept * out[i]);
    }
  });
  return CUSPARSE_STATUS_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
