find_package(Boost REQUIRED COMPONENTS context)
gramian_import(lapacke lapacke.h lapacke)

add_library(gramian_emulated_runtime OBJECT cublas.cpp cusolver.cpp cusparse.cpp fibers.cpp machine.cpp
                                            memory.cpp streams.cpp)
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
target_include_directories(gramian_emulated_runtime PUBLIC .)
target_include_directories(gramian_emulated_runtime SYSTEM PUBLIC ${toolkit_headers} ${toolkit_headers}/cccl)
target_link_libraries(gramian_emulated_runtime PUBLIC gramian_backend Boost::context gramian::blas gramian::lapacke)
target_compile_options(gramian_emulated_runtime PUBLIC -Wno-unknown-pragmas -ffp-contract=off)

# The CUDA sources, compiled as C++. Source properties belong to a directory, so the real module is not affected.
set_source_files_properties(${GRAMIAN_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
add_library(gramian_emulator MODULE ${GRAMIAN_CUDA_SOURCES})
target_link_libraries(gramian_emulator PRIVATE gramian_emulated_runtime)
target_compile_definitions(gramian_emulator PRIVATE GRAMIAN_DEVICE_NAME="cuda-emulated" GRAMIAN_ARCHITECTURES="75-real,90"
                                                    THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
# A CUDA call that is not emulated fails the link, and none can resolve to a real library in the process.
target_link_options(gramian_emulator PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic)

set(cuda ${PROJECT_SOURCE_DIR}/kernels/cuda)
gramian_test_program(gramian_emulator_test emulator_test.cpp ${cuda}/pool.cpp ${cuda}/runtime.cpp ${cuda}/stream.cpp)
target_link_libraries(gramian_emulator_test PRIVATE gramian_emulated_runtime)
