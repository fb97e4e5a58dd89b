add_library(gramian_support STATIC support/files.cpp support/text.cpp)
target_include_directories(gramian_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gramian_support PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

# The library with its insides showing, for the tests and the benchmarks.
file(GLOB core_sources CONFIGURE_DEPENDS
     basis/*.cpp data/*.cpp linear/*.cpp model/*.cpp runtime/*.cpp svm/*.cpp tune/*.cpp)
add_library(gramian_core OBJECT ${core_sources})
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

add_subdirectory(cli)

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
