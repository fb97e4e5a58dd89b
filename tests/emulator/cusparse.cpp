// The one cuSPARSE product in use, under its real declarations.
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

struct cusparseDnMatDescr {
  int64_t rows;
  int64_t columns;
  int64_t stride;
  void* values;
  cudaDataType type;
};

using namespace emulator;

namespace {

constexpr std::size_t work_space = 256;

std::size_t size_of(cudaDataType type) { return type == CUDA_R_32F ? sizeof(float) : sizeof(double); }

template <class T>
void multiply(cudaStream_t stream, T alpha, cusparseSpMatDescr a, cusparseDnMatDescr b, T beta, cusparseDnMatDescr c) {
  enqueue(stream, [=] {
    for (int64_t j = 0; j < c.columns; ++j) {
      const T* column = static_cast<const T*>(b.values) + (j * b.stride);
      for (int64_t i = 0; i < c.rows; ++i) {
        T sum = 0;
        for (int k = a.starts[i]; k < a.starts[i + 1]; ++k)
          sum += static_cast<const T*>(a.values)[k] * column[a.positions[k]];
        T& out = static_cast<T*>(c.values)[(j * c.stride) + i];
        out = (alpha * sum) + (beta == 0 ? 0 : beta * out);
      }
    }
  });
}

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

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns, int64_t stride,
                                     void* values, cudaDataType type, cusparseOrder_t order) {
  if (order != CUSPARSE_ORDER_COL || stride < rows || !on_device(values, columns * stride * size_of(type))) {
    return CUSPARSE_STATUS_INVALID_VALUE;
  }
  *matrix = new cusparseDnMatDescr{rows, columns, stride, values, type};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t /*handle*/, cusparseOperation_t op_a,
                                         cusparseOperation_t op_b, const void* /*alpha*/, cusparseConstSpMatDescr_t a,
                                         cusparseConstDnMatDescr_t b, const void* /*beta*/, cusparseDnMatDescr_t c,
                                         cudaDataType type, cusparseSpMMAlg_t /*algorithm*/, std::size_t* bytes) {
  *bytes = work_space;
  const bool plain = op_a == CUSPARSE_OPERATION_NON_TRANSPOSE && op_b == op_a;
  const bool fits = a->rows == c->rows && a->columns == b->rows && b->columns == c->columns;
  return plain && fits && a->type == type && b->type == type && c->type == type ? CUSPARSE_STATUS_SUCCESS
                                                                                : CUSPARSE_STATUS_INVALID_VALUE;
}

cusparseStatus_t cusparseSpMM_preprocess(cusparseHandle_t handle, cusparseOperation_t op_a, cusparseOperation_t op_b,
                                         const void* alpha, cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                                         const void* beta, cusparseDnMatDescr_t c, cudaDataType type,
                                         cusparseSpMMAlg_t algorithm, void* space) {
  std::size_t bytes = 0;
  const cusparseStatus_t status =
      cusparseSpMM_bufferSize(handle, op_a, op_b, alpha, a, b, beta, c, type, algorithm, &bytes);
  return on_device(space, bytes) ? status : CUSPARSE_STATUS_INVALID_VALUE;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t op_a, cusparseOperation_t op_b,
                              const void* alpha, cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                              const void* beta, cusparseDnMatDescr_t c, cudaDataType type, cusparseSpMMAlg_t algorithm,
                              void* space) {
  const cusparseStatus_t status =
      cusparseSpMM_preprocess(handle, op_a, op_b, alpha, a, b, beta, c, type, algorithm, space);
  if (status != CUSPARSE_STATUS_SUCCESS) return status;
  if (type == CUDA_R_32F) {
    multiply(handle->stream, *static_cast<const float*>(alpha), *a, *b, *static_cast<const float*>(beta), *c);
  } else {
    multiply(handle->stream, *static_cast<const double*>(alpha), *a, *b, *static_cast<const double*>(beta), *c);
  }
  return status;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
