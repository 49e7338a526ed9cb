# Python loads these, so they have no sanitizer.
function(cudump_stand_in_for_c10 version)
  add_library(c10_${version} SHARED c10.cpp)
  add_library(c10_cuda_${version} SHARED c10_cuda.cpp)
  target_link_libraries(c10_cuda_${version} PRIVATE c10_${version})
  set_target_properties(c10_cuda_${version} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  foreach(library c10 c10_cuda)
    set_target_properties(${library}_${version} PROPERTIES
      OUTPUT_NAME ${library} LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${version}")
    target_compile_options(${library}_${version} PRIVATE -fno-sanitize=all -fvisibility=default ${ARGN})
    target_link_options(${library}_${version} PRIVATE -fno-sanitize=all)
  endforeach()
endfunction()

cudump_stand_in_for_c10(known)
cudump_stand_in_for_c10(unknown -DOTHER_VERSION)

add_executable(program_own_allocator own_allocator.cpp)
set_target_properties(program_own_allocator PROPERTIES OUTPUT_NAME own_allocator POSITION_INDEPENDENT_CODE ON)
target_include_directories(program_own_allocator PRIVATE ..)
target_link_libraries(program_own_allocator PRIVATE cudump_cuda_headers cudump_sim cudump_plugin_header)
