# A user's project, written for release 0.1. Its programs are that release's examples, and must never be edited: if one
# stops compiling, or prints something else, the library has broken its promise.
cmake_minimum_required(VERSION 3.25)
project(written_for_0_1 LANGUAGES CXX)

find_package(gramian 0.1 REQUIRED)
enable_testing()
cmake_path(SET examples_data NORMALIZE ${PROJECT_SOURCE_DIR}/../../examples/data)
cmake_path(SET fixtures NORMALIZE ${PROJECT_SOURCE_DIR}/../fixtures/v1)

# Every program includes gramian.hpp itself, so precompiling it hides nothing.
function(old_program name folder expected)
  add_executable(${name} 0.1/${name}.cpp)
  target_link_libraries(${name} PRIVATE gramian::gramian)
  if(name STREQUAL first)
    target_precompile_headers(first PRIVATE <gramian/gramian.hpp>)
  else()
    target_precompile_headers(${name} REUSE_FROM first)
  endif()
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${folder})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected})
endfunction()

old_program(first ${fixtures} "svc on cpu: converged.*\nrose\n")
old_program(arrays ${fixtures} "x1.2 has the coefficient 1\nf.3. = 10\n")
old_program(parabola ${examples_data} "line: rss 125.125\nwith x.2: rss 0.000, coefficient 1.000\n")
old_program(hulls ${examples_data} "segment 1.457, margin 1.457\n.* middle 0.000\n.* w 1.000\n")
old_program(outlier ${examples_data}
            "hard margin moves by 0.8\n.* by 0.8\nLDA moves by 0.1\nthe soft margin moves by 0.1\n")
old_program(choose_cost ${examples_data} "the best cost is 10?\n")
old_program(rings ${examples_data} "line: [4-7].%\nfeature: 100%\npolynomial: 100%\nRBF: 100%\n")

if(WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  add_executable(ranks 0.1/ranks.cpp)
  target_link_libraries(ranks PRIVATE gramian::gramian MPI::MPI_CXX)
  add_test(NAME ranks COMMAND ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:ranks> WORKING_DIRECTORY ${examples_data})
  set_tests_properties(ranks PROPERTIES PASS_REGULAR_EXPRESSION "^[78]. of 160 rows: svc on cpu: converged")
endif()
