# A project of a user's, for tools/check_install. It finds gramian, or fetches it if GRAMIAN_URL is set.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

if(GRAMIAN_URL)
  include(FetchContent)
  FetchContent_Declare(gramian GIT_REPOSITORY ${GRAMIAN_URL} GIT_TAG ${GRAMIAN_COMMIT})
  FetchContent_MakeAvailable(gramian)
  foreach(unasked gramian_cli gramian-plot gramian-svm-train gramian_tests gramian_bench)
    if(TARGET ${unasked})
      message(FATAL_ERROR "gramian brought ${unasked} with it")
    endif()
  endforeach()
else()
  find_package(gramian 0.1 REQUIRED)
endif()

add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE gramian::gramian)

add_executable(libsvm_user libsvm_user.c)
target_link_libraries(libsvm_user PRIVATE gramian::svm)
