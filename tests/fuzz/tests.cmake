# tools/fuzz builds and runs the targets. Here they are only compiled, so that they keep up with the library.
file(GLOB fuzz_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*_fuzz.cpp)
add_library(gramian_fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(gramian_fuzz_targets PRIVATE gramian_backend gramian_support nlohmann_json::nlohmann_json)
target_compile_options(gramian_fuzz_targets PRIVATE -O0)

# What tools/fuzz does not instrument, it takes from here.
add_library(gramian_fuzz_rest STATIC EXCLUDE_FROM_ALL)
target_link_libraries(gramian_fuzz_rest PRIVATE gramian_core)
