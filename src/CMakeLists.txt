add_library(gramian_support STATIC support/files.cpp support/text.cpp)
target_include_directories(gramian_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gramian_support PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

# The library with its insides showing, for the tests and the benchmarks.
add_library(gramian_core OBJECT
  basis/monomials.cpp
  data/archive.cpp
  data/csv_columns.cpp
  data/csv_reader.cpp
  data/csv_records.cpp
  data/csv_shape.cpp
  data/libsvm_reader.cpp
  data/read_data.cpp
  data/schema.cpp
  data/statistics.cpp
  data/stores.cpp
  data/text_file.cpp
  linear/least_squares.cpp
  linear/linear_model.cpp
  linear/normal_equations.cpp
  model/model.cpp
  model/predict.cpp
  runtime/context.cpp
  runtime/cuda_module.cpp
  runtime/runtime.cpp
  svm/active_set.cpp
  svm/decomposition.cpp
  svm/dual_problem.cpp
  svm/dual_solver.cpp
  svm/kernel.cpp
  svm/svc.cpp
  svm/svm_model.cpp
  svm/verdict.cpp)
target_link_libraries(gramian_core PUBLIC gramian_cpu gramian_support
                                   PRIVATE nlohmann_json::nlohmann_json gramian::csv ${CMAKE_DL_LIBS})
# A fused multiply-add would break double-double.
target_compile_options(gramian_core PRIVATE -ffp-contract=off)
set_source_files_properties(runtime/context.cpp PROPERTIES COMPILE_DEFINITIONS GRAMIAN_VERSION="${PROJECT_VERSION}")

add_library(gramian SHARED)
add_library(gramian::gramian ALIAS gramian)
target_link_libraries(gramian PRIVATE gramian_core)
target_include_directories(gramian PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(gramian PUBLIC cxx_std_20)

add_executable(gramian_cli cli/arguments.cpp cli/main.cpp cli/report.cpp cli/terminal.cpp)
set_target_properties(gramian_cli PROPERTIES OUTPUT_NAME gramian)
target_link_libraries(gramian_cli PRIVATE gramian gramian_support CLI11::CLI11 nlohmann_json::nlohmann_json)
