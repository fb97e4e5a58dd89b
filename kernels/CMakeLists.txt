# backend/ and common/
add_library(gramian_backend INTERFACE)
target_include_directories(gramian_backend INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gramian_backend INTERFACE OpenMP::OpenMP_CXX)

file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(gramian_cpu STATIC ${cpu_sources})
target_link_libraries(gramian_cpu PUBLIC gramian_backend PRIVATE hwy::hwy gramian::blas ${CMAKE_DL_LIBS})
# cpu/blas.cpp opens OpenBLAS at its first use. Naming it above puts its folder on the run path, and this keeps it from
# being loaded at the start.
target_link_options(gramian_cpu INTERFACE LINKER:--as-needed)
set(GRAMIAN_OPENBLAS libopenblas.so.0 CACHE STRING "The name by which OpenBLAS is opened; the wheel renames its copy")
set_source_files_properties(cpu/blas.cpp PROPERTIES COMPILE_DEFINITIONS GRAMIAN_OPENBLAS="${GRAMIAN_OPENBLAS}")
# A fused multiply-add would break double-double.
set_source_files_properties(cpu/gram/design_chunk.cpp cpu/gram/gram.cpp cpu/gram/residuals.cpp cpu/gram/row_basis.cpp
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
# Nothing reads errno. Without it, a loss and its slope share one exponential.
set_source_files_properties(cpu/iterative/block_pass.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)
# Otherwise GCC will not turn these files' branches into vector code.
set_source_files_properties(cpu/dual/selection.cpp cpu/column_sums.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# The tiles need vectors whose size is known when they are compiled, and SSSE3 would add nothing to SSE4.
set(unused_targets HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)
# Later Highways have variants of AVX-512 and NEON, whose extra instructions the kernels do not use.
if(hwy_VERSION VERSION_GREATER_EQUAL 1.0.7)
  string(APPEND unused_targets |HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR)
endif()
if(hwy_VERSION VERSION_GREATER_EQUAL 1.3)
  string(APPEND unused_targets |HWY_AVX10_2|HWY_NEON_BF16)
endif()
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  string(APPEND unused_targets |HWY_SSE4|HWY_AVX3|HWY_AVX3_DL)  # each target compiles the same source once more
  target_compile_options(gramian_cpu PRIVATE -O1)  # the tests spend their time here
endif()
target_compile_definitions(gramian_cpu PRIVATE "HWY_DISABLED_TARGETS=(${unused_targets})")

# The emulator builds the same files.
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
set(GRAMIAN_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

if(GRAMIAN_HAS_CUDA)
  add_library(gramian_cuda MODULE ${cuda_sources})
  target_include_directories(gramian_cuda PRIVATE cuda/gpu)
  target_link_libraries(gramian_cuda PRIVATE gramian_backend CUDA::cudart_static CUDA::cublas CUDA::cusolver CUDA::cusparse)
  list(JOIN CMAKE_CUDA_ARCHITECTURES "," architectures)
  set_source_files_properties(cuda/module.cpp PROPERTIES COMPILE_DEFINITIONS
                              "GRAMIAN_DEVICE_NAME=\"cuda:\";GRAMIAN_ARCHITECTURES=\"${architectures}\"")
  set_target_properties(gramian_cuda PROPERTIES CUDA_VISIBILITY_PRESET hidden)
  target_compile_options(gramian_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-warn-spills>)
endif()
