# Finds the CUDA headers. Sets CUDUMP_CUDA_INCLUDE and the target cudump_cuda_headers.

set(CUDUMP_CUDA_ROOT "" CACHE PATH "The CUDA toolkit whose headers cudump is generated from")
find_path(CUDUMP_CUDA_INCLUDE cuda.h
  HINTS "${CUDUMP_CUDA_ROOT}" ENV CUDA_HOME /usr/local/cuda
  PATH_SUFFIXES include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include" REQUIRED)

add_library(cudump_cuda_headers INTERFACE)
target_include_directories(cudump_cuda_headers SYSTEM INTERFACE "${CUDUMP_CUDA_INCLUDE}")
