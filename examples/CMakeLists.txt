# The simulated driver stands in for libcuda.so.1 at link time only. Without an RPATH, a GPU's own driver is loaded.
add_executable(saxpy saxpy.cpp)
target_link_libraries(saxpy PRIVATE cudump_cuda_headers cudump_sim)
set_target_properties(saxpy PROPERTIES SKIP_BUILD_RPATH ON)

add_library(formatter_plugin MODULE formatter_plugin.cpp)
target_link_libraries(formatter_plugin PRIVATE cudump_plugin_header)
set_target_properties(formatter_plugin PROPERTIES
  PREFIX "" CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
if(NOT CUDUMP_SANITIZE)
  # It is loaded before the traced program has chosen its own libstdc++.
  target_link_options(formatter_plugin PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
endif()
