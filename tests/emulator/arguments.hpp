// What the emulated libraries ask of their arguments.
#pragma once

#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>

#include "emulator.hpp"

namespace emulator {

inline int narrow(std::int64_t size) { return static_cast<int>(size); }

// Whether op(A) has this shape, and lies in device memory.
template <class T>
bool is_matrix(const T* a, std::int64_t rows, std::int64_t columns, std::int64_t leading,
               cublasOperation_t op = CUBLAS_OP_N) {
  if (op != CUBLAS_OP_N) std::swap(rows, columns);
  if (rows < 0 || columns < 0 || leading < std::max<std::int64_t>(1, rows)) return false;
  return rows == 0 || columns == 0 ||
         on_device(static_cast<const void*>(a), (((columns - 1) * leading) + rows) * sizeof(T));
}

}  // namespace emulator
