# Each file here is a program linked to the driver. Each in unlinked/ opens it itself, or never uses it.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
# The tests choose the driver at run time.
set(CMAKE_SKIP_BUILD_RPATH ON)

function(cudump_test_programs pattern)
  file(GLOB sources CONFIGURE_DEPENDS "${pattern}")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(program_${name} "${source}")
    set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name})
    target_include_directories(program_${name} PRIVATE .)
    target_link_libraries(program_${name} PRIVATE cudump_cuda_headers Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
  endforeach()
endfunction()

cudump_test_programs(*.cpp cudump_sim)
cudump_test_programs(unlinked/*.cpp)
target_link_libraries(program_call_everything PRIVATE every_function)
target_compile_options(program_stacks PRIVATE -g)
target_link_options(program_stacks PRIVATE LINKER:--build-id)

add_executable(program_structs layouts/host_stubs.cpp)
set_target_properties(program_structs PROPERTIES OUTPUT_NAME structs)
target_compile_options(program_structs PRIVATE -g)
target_link_libraries(program_structs PRIVATE cudump_cuda_headers cudump_sim)
# test_layouts.py links it to what nvcc builds. Compiling it here too keeps it warning-free and linted.
add_library(small_runtime OBJECT layouts/small_runtime.cpp)
target_link_libraries(small_runtime PRIVATE cudump_cuda_headers)
foreach(target program_structs small_runtime)
  target_include_directories(${target} PRIVATE .)
endforeach()

file(GLOB order_faults CONFIGURE_DEPENDS order_faults/*.cpp)
target_sources(program_order_faults PRIVATE ${order_faults})

add_library(host_kernels MODULE support/host_kernels.cpp)
cudump_expose_folder(host_kernels PRIVATE sim)
set_target_properties(host_kernels PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

foreach(shim no_shared_mappings other_host)
  add_library(${shim} MODULE support/${shim}.cpp)
  target_compile_options(${shim} PRIVATE -fno-sanitize=all)
  target_link_options(${shim} PRIVATE -fno-sanitize=all)
  set_target_properties(${shim} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()

add_library(mock_driver SHARED support/mock_driver.cpp)
set_target_properties(mock_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/mock")
target_link_libraries(mock_driver PRIVATE cudump_cuda_headers)
# As NVIDIA's driver is linked.
target_link_options(mock_driver PRIVATE -Wl,-Bsymbolic)

# It is both libraries. Tests name it as the driver, and the loader then finds it by NVML's name.
add_library(checkpoint_driver SHARED support/checkpoint_driver.cpp)
set_target_properties(checkpoint_driver PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/checkpoints")

if(CUDUMP_HAS_CUPTI)
  add_library(mock_cupti SHARED support/mock_cupti.cpp)
  set_target_properties(mock_cupti PROPERTIES
    OUTPUT_NAME cupti SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/cupti")
  target_include_directories(mock_cupti SYSTEM PRIVATE "${CUDUMP_CUPTI_INCLUDE}")
  target_link_libraries(mock_cupti PRIVATE cudump_cuda_headers cudump_sim Threads::Threads)
  # A call that is a function's last would seem to come from that function's caller.
  target_compile_options(mock_cupti PRIVATE -fno-optimize-sibling-calls)
  # Its state is never freed, so unloading it would leak that.
  target_link_options(mock_cupti PRIVATE LINKER:-z,nodelete)

  add_library(mock_profiler MODULE support/mock_profiler.cpp)
  set_target_properties(mock_profiler PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_include_directories(mock_profiler SYSTEM PRIVATE "${CUDUMP_CUPTI_INCLUDE}")
  target_link_libraries(mock_profiler PRIVATE cudump_cuda_headers)
endif()

add_library(spoiling_driver MODULE support/spoiling_driver.cpp)
set_target_properties(spoiling_driver PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(spoiling_driver PRIVATE cudump_cuda_headers cudump_sim ${CMAKE_DL_LIBS})
target_link_options(spoiling_driver PRIVATE "LINKER:-rpath,$<TARGET_FILE_DIR:cudump_sim>")

add_library(unseen_driver SHARED support/unseen_driver.cpp)
set_target_properties(unseen_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/unseen")
target_include_directories(program_memchecked SYSTEM PRIVATE "${CUDUMP_VALGRIND_INCLUDE}")

add_subdirectory(loader)
add_subdirectory(faults/memory)
add_subdirectory(apis)
add_subdirectory(healthy)
add_subdirectory(tensors)

# test_libraries.py builds these beside the libraries. Compiling them here too keeps them warning-free and linted.
foreach(library cublas cudnn cufft nccl)
  if(EXISTS "${CUDUMP_CUDA_INCLUDE}/${library}.h")
    add_library(uses_${library} OBJECT libraries/${library}.c)
    target_link_libraries(uses_${library} PRIVATE cudump_cuda_headers)
  endif()
endforeach()
