# The libraries that the product needs. ./dev lists their Debian packages.

find_package(OpenMP REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Boost REQUIRED)

# Libraries that ship no CMake package of their own, or one that does not tell OpenBLAS's builds apart.
function(gramian_import name header library)
  find_path(GRAMIAN_${name}_INCLUDE ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  find_library(GRAMIAN_${name}_LIBRARY ${library} PATH_SUFFIXES ${ARGN} REQUIRED)
  add_library(gramian::${name} UNKNOWN IMPORTED)
  set_target_properties(gramian::${name} PROPERTIES IMPORTED_LOCATION ${GRAMIAN_${name}_LIBRARY}
                                                    INTERFACE_INCLUDE_DIRECTORIES ${GRAMIAN_${name}_INCLUDE})
endfunction()

# The OpenMP build shares our threads, where the pthread build would fight them for the cores.
gramian_import(blas cblas.h openblas openblas-openmp openblas)
gramian_import(lapacke lapacke.h lapacke)
gramian_import(csv csv.h csv)

if(GRAMIAN_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(GRAMIAN_CUDA AND CMAKE_CUDA_COMPILER)
  find_package(CUDAToolkit 13.0)
endif()
if(GRAMIAN_CUDA AND CUDAToolkit_FOUND)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # Code for sm_X0 runs on every sm_XY, and the PTX serves cards yet to come.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90-real 100-real 110-real 120)
  endif()
  enable_language(CUDA)
  # CMake 3.25 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(GRAMIAN_HAS_CUDA ON)
else()
  message(STATUS "gramian: building without the CUDA module, which needs nvcc 13 or later and GRAMIAN_CUDA=ON")
endif()
