cmake_minimum_required(VERSION 3.22)
project(cudump VERSION 0.1.0 LANGUAGES C CXX ASM)

option(CUDUMP_TESTS "Build the tests, examples and benchmarks" ON)
option(CUDUMP_WERROR "Treat warnings as errors" OFF)
set(CUDUMP_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/Conventions.cmake)
include(cmake/CudaToolkit.cmake)

add_subdirectory(trace)
add_subdirectory(codegen)
add_subdirectory(formatters)
add_subdirectory(dark_api)
add_subdirectory(dump)
add_subdirectory(sim)
add_subdirectory(cli)

if(CUDUMP_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
