# backend.hpp and common/
add_library(gramian_backend INTERFACE)
target_include_directories(gramian_backend INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gramian_backend INTERFACE OpenMP::OpenMP_CXX)

add_library(gramian_cpu STATIC
  cpu/backend.cpp
  cpu/block_smo.cpp
  cpu/cholesky.cpp
  cpu/design_chunk.cpp
  cpu/dual_batch.cpp
  cpu/gram.cpp
  cpu/kernel_matrix.cpp
  cpu/line_cache.cpp
  cpu/point_table.cpp
  cpu/points.cpp
  cpu/row_kernel.cpp
  cpu/selection.cpp
  cpu/tiles.cpp)
target_link_libraries(gramian_cpu PUBLIC gramian_backend PRIVATE hwy::hwy gramian::blas gramian::lapacke)
# The tiles need vectors whose size is known when they are compiled, and SSSE3 would add nothing to SSE4.
target_compile_definitions(gramian_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
