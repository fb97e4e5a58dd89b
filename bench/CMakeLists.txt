find_package(benchmark REQUIRED)
gramian_import(libsvm libsvm/svm.h svm)

add_executable(gramian_bench ceilings.cpp fits.cpp main.cpp operations.cpp)
target_include_directories(gramian_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(gramian_bench PRIVATE gramian_core gramian::blas benchmark::benchmark)

add_executable(gramian_row_latency row_latency.cpp)
target_link_libraries(gramian_row_latency PRIVATE gramian gramian::libsvm nlohmann_json::nlohmann_json)
