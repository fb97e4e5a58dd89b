add_library(gramian_support STATIC support/files.cpp support/text.cpp)
target_include_directories(gramian_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gramian_support PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

# The library with its insides showing, for the tests and the benchmarks.
add_library(gramian_core OBJECT
  basis/builder.cpp
  basis/curves.cpp
  basis/expression.cpp
  basis/kernel.cpp
  basis/layers.cpp
  basis/matrices.cpp
  basis/monomials.cpp
  basis/plan_file.cpp
  basis/resolved_basis.cpp
  basis/sample.cpp
  basis/specification.cpp
  basis/term_map.cpp
  data/archive.cpp
  data/column_file.cpp
  data/columns.cpp
  data/csv_reader.cpp
  data/csv_records.cpp
  data/csv_shape.cpp
  data/folds.cpp
  data/indices.cpp
  data/levels.cpp
  data/libsvm_reader.cpp
  data/model_body.cpp
  data/npy_reader.cpp
  data/read_data.cpp
  data/schema.cpp
  data/statistics.cpp
  data/stores.cpp
  data/text_file.cpp
  data/training.cpp
  linear/accumulator.cpp
  linear/class_design.cpp
  linear/ladder.cpp
  linear/lda.cpp
  linear/least_norm.cpp
  linear/least_squares.cpp
  linear/linear_model.cpp
  linear/logistic.cpp
  linear/problem.cpp
  linear/refinement.cpp
  linear/regression.cpp
  linear/small_matrices.cpp
  linear/student.cpp
  model/judge.cpp
  model/model.cpp
  model/predict.cpp
  runtime/context.cpp
  runtime/cuda_module.cpp
  runtime/runtime.cpp
  svm/active_set.cpp
  svm/calibration.cpp
  svm/decomposition.cpp
  svm/dual_problem.cpp
  svm/dual_solver.cpp
  svm/fit.cpp
  svm/formulation.cpp
  svm/hulls.cpp
  svm/interior_point.cpp
  svm/kernel_model.cpp
  svm/kernel_ridge.cpp
  svm/kernel_rows.cpp
  svm/kinds.cpp
  svm/libsvm_file.cpp
  svm/libsvm_model.cpp
  svm/linear_rows.cpp
  svm/machine.cpp
  svm/machine_file.cpp
  svm/outputs.cpp
  svm/rounding.cpp
  svm/verdict.cpp)
target_link_libraries(gramian_core PUBLIC gramian_cpu gramian_support
                                   PRIVATE nlohmann_json::nlohmann_json gramian::csv Boost::headers ${CMAKE_DL_LIBS})
# A fused multiply-add would break double-double.
target_compile_options(gramian_core PRIVATE -ffp-contract=off)
set_source_files_properties(runtime/context.cpp PROPERTIES COMPILE_DEFINITIONS GRAMIAN_VERSION="${PROJECT_VERSION}")

add_library(gramian SHARED)
add_library(gramian::gramian ALIAS gramian)
target_link_libraries(gramian PRIVATE gramian_core)
target_include_directories(gramian PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(gramian PUBLIC cxx_std_20)

add_executable(gramian_cli cli/arguments.cpp cli/kinds.cpp cli/main.cpp cli/report.cpp cli/terminal.cpp)
set_target_properties(gramian_cli PROPERTIES OUTPUT_NAME gramian)
target_link_libraries(gramian_cli PRIVATE gramian gramian_support CLI11::CLI11 nlohmann_json::nlohmann_json)

# LIBSVM's C API. It holds the engines itself, so that one file can take the place of a program's libsvm.so.
add_library(gramian_svm SHARED libsvm/c_api.cpp libsvm/c_model.cpp libsvm/predictor.cpp libsvm/training.cpp)
add_library(gramian::svm ALIAS gramian_svm)
target_link_libraries(gramian_svm PRIVATE gramian_core)
target_include_directories(gramian_svm PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_options(gramian_svm PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libsvm/exports.map)

add_library(gramian_svm_program STATIC libsvm/program.cpp)
target_link_libraries(gramian_svm_program PUBLIC gramian_support)
foreach(verb train predict scale)
  add_executable(gramian-svm-${verb} libsvm/${verb}_main.cpp)
  target_link_libraries(gramian-svm-${verb} PRIVATE gramian_svm_program gramian_svm)
endforeach()
