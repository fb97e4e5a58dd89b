find_package(benchmark REQUIRED)

add_executable(gramian_bench fits.cpp main.cpp operations.cpp)
target_include_directories(gramian_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(gramian_bench PRIVATE gramian_core gramian::blas benchmark::benchmark)
