# The Python package. pip builds it as a part of gramian. The tests build it alone, against a gramian that exists.
cmake_minimum_required(VERSION 3.25)
project(gramian_python LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(gramian REQUIRED)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "gramian's Python package needs Python 3.11 or later with its headers (Debian: python3-dev)")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set_directory_properties(PROPERTIES COMPILE_OPTIONS "")  # gramian's warnings are not for nanobind's sources
nanobind_add_module(_native NB_SUPPRESS_WARNINGS
                    src/data.cpp src/fitting.cpp src/formula.cpp src/model.cpp src/module.cpp src/options.cpp
                    src/svm_layout.cpp)
target_link_libraries(_native PRIVATE gramian::gramian)

# The table of options is in gramian_support, which the library does not export.
if(PROJECT_IS_TOP_LEVEL)
  find_package(fmt REQUIRED)
  target_include_directories(_native PRIVATE ../src)
  target_link_libraries(_native PRIVATE ${gramian_DIR}/src/libgramian_support.a fmt::fmt utf8proc)
  # The build folder can go on PYTHONPATH.
  target_compile_options(_native PRIVATE -Wall -Wextra -Wshadow)
  set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gramian)
  add_custom_target(sources ALL ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/gramian gramian)
else()
  target_link_libraries(_native PRIVATE gramian_support)
  set(libraries _native gramian)
  if(TARGET gramian_cuda)
    list(APPEND libraries gramian_cuda)
  endif()
  set_target_properties(${libraries} PROPERTIES INSTALL_RPATH $ORIGIN)
  # A wheel holds no links, so the file itself must have the name that the loader asks for.
  set_property(TARGET gramian PROPERTY VERSION)
  install(TARGETS ${libraries} LIBRARY DESTINATION gramian NAMELINK_SKIP)
endif()
