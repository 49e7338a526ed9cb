# The simulated driver stands in for libcuda.so.1 at link time only. Without an RPATH, a GPU's own driver is loaded.
add_executable(saxpy saxpy.cpp)
target_link_libraries(saxpy PRIVATE cudump_cuda_headers cudump_sim)
set_target_properties(saxpy PROPERTIES SKIP_BUILD_RPATH ON)

# plugin/CMakeLists.txt does the same against an installed cudump.
include(../cmake/cudumpPlugin.cmake)
cudump_add_plugin(formatter_plugin plugin/formatter_plugin.cpp)
set_target_properties(formatter_plugin PROPERTIES CXX_STANDARD 17 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
