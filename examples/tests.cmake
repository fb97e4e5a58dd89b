foreach(example first arrays)
  add_executable(example_${example} ${PROJECT_SOURCE_DIR}/examples/${example}.cpp)
  target_link_libraries(example_${example} PRIVATE gramian::gramian)
  add_test(NAME example.${example} COMMAND example_${example} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/v1)
endforeach()
set_tests_properties(example.first PROPERTIES PASS_REGULAR_EXPRESSION "svc on cpu: converged.*\nrose\n")
set_tests_properties(example.arrays PROPERTIES PASS_REGULAR_EXPRESSION "x1.2 has the coefficient 1\nf.3. = 10\n")

# The tutorial's programs, each with what the tutorial says that it shows.
function(gramian_lesson name expected)
  add_executable(example_${name} ${PROJECT_SOURCE_DIR}/examples/${name}.cpp)
  target_link_libraries(example_${name} PRIVATE gramian::gramian)
  add_test(NAME example.${name} COMMAND example_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples/data)
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected} ENVIRONMENT ${test_environment})
endfunction()
gramian_lesson(parabola "line: rss 125.125\nwith x.2: rss 0.000, coefficient 1.000\n")
gramian_lesson(hulls "segment 1.457, margin 1.457\n.* middle 0.000\n.* w 1.000\n")
gramian_lesson(outlier "hard margin moves by 0.8\n.* by 0.8\nLDA moves by 0.1\nthe soft margin moves by 0.1\n")
gramian_lesson(choose_cost "the best cost is 10?\n")
gramian_lesson(rings "line: [4-7].%\nfeature: 100%\npolynomial: 100%\nRBF: 100%\n")

if(GRAMIAN_HAS_MPI)
  add_executable(example_ranks ${PROJECT_SOURCE_DIR}/examples/ranks.cpp)
  target_link_libraries(example_ranks PRIVATE gramian::gramian MPI::MPI_CXX)
  add_test(NAME example.ranks COMMAND ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:example_ranks>
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples/data)
  set_tests_properties(example.ranks PROPERTIES PASS_REGULAR_EXPRESSION "^[78]. of 160 rows: svc on cpu: converged"
                                                ENVIRONMENT "${mpi_environment}")
endif()
