# The simulated driver stands in for libcuda.so.1 at link time only. Without an RPATH, a GPU's own driver is loaded.
add_executable(saxpy saxpy.cpp)
target_link_libraries(saxpy PRIVATE cudump_cuda_headers cudump_sim)
set_target_properties(saxpy PROPERTIES SKIP_BUILD_RPATH ON)
