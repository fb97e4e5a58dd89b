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
  model/model.cpp
  model/predict.cpp
  runtime/context.cpp
  runtime/cuda_module.cpp
  runtime/runtime.cpp
  svm/active_set.cpp
  svm/decomposition.cpp
  svm/dual_problem.cpp
  svm/dual_solver.cpp
  svm/kernel_model.cpp
  svm/kernel_ridge.cpp
  svm/kernel_rows.cpp
  svm/rounding.cpp
  svm/svc.cpp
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
