# Patterns that `check` must accept, and the libraries that they run on.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
include_directories(..)
link_libraries(cudump_cuda_headers ${CMAKE_DL_LIBS})
add_compile_options(-O0)

# As ZLUDA's, it has another name and no SONAME.
add_library(lenient_driver MODULE lenient_driver.cpp)
set_target_properties(lenient_driver PROPERTIES OUTPUT_NAME lenient)
target_link_options(lenient_driver PRIVATE LINKER:-Bsymbolic)

add_library(thin_driver SHARED thin_driver.cpp)
set_target_properties(thin_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/thin")

add_library(mock_nccl SHARED mock_nccl.cpp)
set_target_properties(mock_nccl PROPERTIES OUTPUT_NAME nccl SOVERSION 2)

add_executable(program_patterns patterns.cpp)
target_link_libraries(program_patterns cudump_sim mock_nccl)
set_target_properties(program_patterns PROPERTIES
  OUTPUT_NAME patterns BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
