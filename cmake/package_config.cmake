# What find_package(gramian) reads. Every dependency is private, so the targets are all that it has to load.
include(CMakePackageConfigHelpers)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/gramianConfig.cmake
     CONTENT [[include("${CMAKE_CURRENT_LIST_DIR}/gramianTargets.cmake")]] @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/gramianConfigVersion.cmake COMPATIBILITY SameMinorVersion)

# The build folder is a package too. The Python tests use it.
if(GRAMIAN_TESTS)
  export(TARGETS gramian NAMESPACE gramian:: FILE ${PROJECT_BINARY_DIR}/gramianTargets.cmake)
endif()
