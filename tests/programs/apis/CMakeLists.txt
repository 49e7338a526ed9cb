# A small CUDA runtime over the simulator, with versioned symbols as NVIDIA's has, and a program that uses it.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
include_directories(..)
include_directories(SYSTEM "${PROJECT_SOURCE_DIR}/annotations")
link_libraries(cudump_cuda_headers cudump_sim ${CMAKE_DL_LIBS})

file(STRINGS "${CUDUMP_CUDA_INCLUDE}/cuda.h" version REGEX "^#define CUDA_VERSION ")
string(REGEX REPLACE "[^0-9]*([0-9]+)[0-9][0-9][0-9].*" "\\1" major "${version}")

add_library(mock_runtime_code OBJECT mock_runtime.cpp)
add_library(runtime_user_code OBJECT runtime_user.cpp)

add_library(mock_runtime SHARED $<TARGET_OBJECTS:mock_runtime_code>)
set_target_properties(mock_runtime PROPERTIES OUTPUT_NAME cudart SOVERSION ${major})
add_library(mock_old_runtime SHARED $<TARGET_OBJECTS:mock_runtime_code>)
set_target_properties(mock_old_runtime PROPERTIES
  OUTPUT_NAME cudart SOVERSION 9 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/old")
foreach(library mock_runtime mock_old_runtime)
  target_link_options(${library} PRIVATE LINKER:-Bsymbolic,--default-symver)
endforeach()

add_executable(runtime_user $<TARGET_OBJECTS:runtime_user_code>)
target_link_libraries(runtime_user mock_runtime)
set_target_properties(runtime_user PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
add_executable(static_runtime_user $<TARGET_OBJECTS:runtime_user_code> $<TARGET_OBJECTS:mock_runtime_code>)
