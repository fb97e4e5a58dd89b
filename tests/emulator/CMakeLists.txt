# The CUDA sources, compiled as C++. Source properties belong to a directory, so the real module is not affected.
find_package(Boost REQUIRED COMPONENTS context)

set_source_files_properties(${GRAMIAN_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
add_library(gramian_emulator MODULE ${GRAMIAN_CUDA_SOURCES} fibers.cpp libraries.cpp memory.cpp streams.cpp)
target_include_directories(gramian_emulator PRIVATE .)
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
target_include_directories(gramian_emulator SYSTEM PRIVATE ${toolkit_headers} ${toolkit_headers}/cccl)
target_link_libraries(gramian_emulator PRIVATE gramian_backend Boost::context gramian::blas gramian::lapacke)
target_compile_definitions(gramian_emulator PRIVATE GRAMIAN_DEVICE_NAME="cuda-emulated"
                                                    THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_compile_options(gramian_emulator PRIVATE -Wno-unknown-pragmas)
# A CUDA call that is not emulated fails the link, and none can resolve to a real library in the process.
target_link_options(gramian_emulator PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic)
