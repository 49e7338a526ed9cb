# Finds the CUDA headers. Sets CUDUMP_CUDA_INCLUDE and the target cudump_cuda_headers.

set(CUDUMP_CUDA_ROOT "" CACHE PATH "The CUDA toolkit whose headers cudump is generated from")
find_path(CUDUMP_CUDA_INCLUDE cuda.h
  HINTS "${CUDUMP_CUDA_ROOT}" ENV CUDA_HOME /usr/local/cuda
  PATH_SUFFIXES include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include" REQUIRED)

add_library(cudump_cuda_headers INTERFACE)
target_include_directories(cudump_cuda_headers SYSTEM INTERFACE "${CUDUMP_CUDA_INCLUDE}")

# Sets CUDUMP_HAS_CUPTI if the header has the records that --gpu-times reads.
find_path(CUDUMP_CUPTI_INCLUDE cupti.h HINTS "${CUDUMP_CUDA_INCLUDE}" "${CUDUMP_CUDA_ROOT}/extras/CUPTI/include"
  "${CUDUMP_CUDA_INCLUDE}/../extras/CUPTI/include")
if(CUDUMP_CUPTI_INCLUDE)
  file(STRINGS "${CUDUMP_CUPTI_INCLUDE}/cupti_version.h" cupti_version REGEX "define CUPTI_API_VERSION")
  string(REGEX MATCH "[0-9]+" cupti_version "${cupti_version}")
endif()
if(cupti_version GREATER_EQUAL 130000)
  set(CUDUMP_HAS_CUPTI ON)
else()
  message(STATUS "No header of CUPTI 13 or later: --gpu-times is left out")
endif()

# Scripts build the CUPTI tools on the machine with the GPU. Compiling NAME.c here too keeps it warning-free and linted.
function(cudump_check_cupti_tool name)
  if(CUDUMP_CUPTI_INCLUDE)
    add_library(${name} OBJECT ${name}.c)
    target_include_directories(${name} SYSTEM PRIVATE "${CUDUMP_CUPTI_INCLUDE}" "${CUDUMP_CUDA_INCLUDE}")
  endif()
endfunction()
