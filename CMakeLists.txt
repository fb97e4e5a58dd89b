cmake_minimum_required(VERSION 3.25)
project(gramian VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Least squares with basis functions, and support vector machines, on CUDA and the CPU")

option(GRAMIAN_CUDA "Build the CUDA module, if nvcc is found" ON)
option(GRAMIAN_PROGRAMS "Build the command-line programs" ${PROJECT_IS_TOP_LEVEL})
option(GRAMIAN_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(GRAMIAN_PYTHON "Build the Python package; pip sets this" OFF)
option(GRAMIAN_TESTS "Build the tests, the emulator, the examples and the benchmarks" OFF)
option(GRAMIAN_WERROR "Treat warnings as errors" OFF)

if(GRAMIAN_TESTS)
  set(GRAMIAN_PROGRAMS ON)  # the tests run them
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;$<$<BOOL:${GRAMIAN_WERROR}>:-Werror>>")

include(cmake/dependencies.cmake)
include(cmake/layout.cmake)

add_subdirectory(kernels)
add_subdirectory(src)
include(cmake/package_config.cmake)

if(GRAMIAN_PROGRAMS)
  # What a user runs, without the tests.
  add_custom_target(gramian_programs DEPENDS gramian_cli gramian-svm-train gramian-svm-predict gramian-svm-scale
                    $<TARGET_NAME_IF_EXISTS:gramian_cuda>)
endif()
if(GRAMIAN_INSTALL)
  include(cmake/install.cmake)
endif()
if(GRAMIAN_INSTALL AND GRAMIAN_PROGRAMS AND PROJECT_IS_TOP_LEVEL)
  include(cmake/debian/package.cmake)
endif()
if(GRAMIAN_PYTHON)
  add_subdirectory(python)
endif()

if(GRAMIAN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
