# These two need the Python environment, which a sanitized build does not have.
if(NOT GRAMIAN_HAS_CUDA OR NOT TARGET gramian_python_venv)
  return()
endif()

add_test(NAME bundle COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/cli/bundle_test.py)
set_tests_properties(bundle PROPERTIES ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};${test_environment}" COST 100)

add_test(NAME machine_code COMMAND ${venv_python} ${PROJECT_SOURCE_DIR}/tools/gpu_counts ${PROJECT_BINARY_DIR} --check-step)
