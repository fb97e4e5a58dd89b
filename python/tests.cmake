# The Python package, built against this build's library and tested in an environment of its own. Both are made by the
# target gramian_python, so that configuring, and building only the programs, need no Python package.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()  # the interpreter is not instrumented
endif()

set(python_folder ${PROJECT_BINARY_DIR}/python)
set(venv_python ${python_folder}/venv/bin/python)
set(requirements ${CMAKE_CURRENT_LIST_DIR}/tests/requirements.txt)
add_custom_command(OUTPUT ${python_folder}/venv/requirements.txt
  COMMAND Python3::Interpreter -m venv ${python_folder}/venv
  COMMAND ${venv_python} -m pip install --quiet --disable-pip-version-check -r ${requirements}
  COMMAND ${CMAKE_COMMAND} -E copy ${requirements} ${python_folder}/venv/requirements.txt
  DEPENDS ${requirements}
  COMMENT "Installing what the Python tests need")
add_custom_target(gramian_python_venv DEPENDS ${python_folder}/venv/requirements.txt)

include(ExternalProject)
ExternalProject_Add(gramian_python
  PREFIX ${python_folder}/steps
  SOURCE_DIR ${CMAKE_CURRENT_LIST_DIR}
  BINARY_DIR ${python_folder}/package
  CMAKE_ARGS --log-level=NOTICE -Dgramian_DIR=${PROJECT_BINARY_DIR} -DPython_EXECUTABLE=${venv_python}
             -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
             -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER} -DCMAKE_COMPILE_WARNING_AS_ERROR=${GRAMIAN_WERROR}
  BUILD_COMMAND ${CMAKE_COMMAND} --build . --parallel 1  # it is one job of the outer build
  BUILD_ALWAYS ON
  INSTALL_COMMAND ""
  DEPENDS gramian gramian_python_venv)

set(python_environment ${test_environment} PYTHONPATH=${python_folder}/package PYTHONDONTWRITEBYTECODE=1
                       GRAMIAN=$<TARGET_FILE:gramian_cli> SCIPY_ARRAY_API=1)  # the last enables a check
if(GRAMIAN_HAS_CUDA)
  list(APPEND python_environment GRAMIAN_EMULATOR=$<TARGET_FILE:gramian_emulator>)
endif()
add_test(NAME python COMMAND ${venv_python} -m pytest -q ${CMAKE_CURRENT_LIST_DIR}/tests)
set_tests_properties(python PROPERTIES ENVIRONMENT "${python_environment}" COST 100)
