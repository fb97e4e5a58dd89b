# backend.hpp and common/
add_library(gramian_backend INTERFACE)
target_include_directories(gramian_backend INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gramian_backend INTERFACE OpenMP::OpenMP_CXX)

add_library(gramian_cpu STATIC
  cpu/algebra.cpp
  cpu/backend.cpp
  cpu/block_smo.cpp
  cpu/data.cpp
  cpu/design_chunk.cpp
  cpu/dual_batch.cpp
  cpu/dual_share.cpp
  cpu/gram.cpp
  cpu/kernel_matrix.cpp
  cpu/line_cache.cpp
  cpu/moments.cpp
  cpu/point_table.cpp
  cpu/points.cpp
  cpu/residuals.cpp
  cpu/row_basis.cpp
  cpu/row_kernel.cpp
  cpu/selection.cpp
  cpu/shared_lines.cpp
  cpu/softmax.cpp
  cpu/tiles.cpp)
target_link_libraries(gramian_cpu PUBLIC gramian_backend PRIVATE hwy::hwy gramian::blas gramian::lapacke)
# A fused multiply-add would break double-double.
set_source_files_properties(cpu/design_chunk.cpp cpu/gram.cpp cpu/residuals.cpp cpu/row_basis.cpp
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
# The tiles need vectors whose size is known when they are compiled, and SSSE3 would add nothing to SSE4.
target_compile_definitions(gramian_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

# The emulator builds the same files.
set(cuda_sources
  cuda/algebra.cpp
  cuda/basis.cu
  cuda/batch_arrays.cpp
  cuda/block_smo.cu
  cuda/data.cpp
  cuda/design_pass.cpp
  cuda/device.cpp
  cuda/dual_batch.cpp
  cuda/dual_share.cpp
  cuda/gram.cpp
  cuda/irregular.cu
  cuda/kernel_matrix.cpp
  cuda/matrices.cu
  cuda/module.cpp
  cuda/packing.cu
  cuda/points.cpp
  cuda/residuals.cu
  cuda/selection.cu
  cuda/sparse_points.cpp
  cuda/stream.cpp
  cuda/tiles.cu)
list(TRANSFORM cuda_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(GRAMIAN_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

if(GRAMIAN_HAS_CUDA)
  add_library(gramian_cuda MODULE ${cuda_sources})
  target_include_directories(gramian_cuda PRIVATE cuda/gpu)
  target_link_libraries(gramian_cuda PRIVATE gramian_backend CUDA::cudart_static CUDA::cublas CUDA::cusolver CUDA::cusparse)
  target_compile_definitions(gramian_cuda PRIVATE GRAMIAN_DEVICE_NAME="cuda:")
  set_target_properties(gramian_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden)
  target_compile_options(gramian_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-warn-spills>)
endif()
