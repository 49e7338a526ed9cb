add_executable(call_cost call_cost.cpp)
target_link_libraries(call_cost PRIVATE cudump_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

cudump_check_cupti_tool(empty_callback)

# Shows that the benchmark still runs. It judges no time. Its own program is built without sanitizers.
if(NOT CUDUMP_SANITIZE)
  add_test(NAME bench_runs
    COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/run_bench.py" --prefix "${PROJECT_BINARY_DIR}"
            --sim --scale 0.001 --rounds 1 calls sustained filtered threads memory)
  set_tests_properties(bench_runs PROPERTIES ENVIRONMENT "CUDA_HOME=${CUDUMP_CUDA_INCLUDE}/..")
endif()
