add_executable(call_cost call_cost.cpp)
target_link_libraries(call_cost PRIVATE cudump_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})

foreach(loop launch_loop allocation_loop)
  add_executable(${loop} ${loop}.cpp)
  target_include_directories(${loop} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${loop} PRIVATE cudump_cuda_headers cudump_sim)
  set_target_properties(${loop} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()

add_library(cold_operations MODULE cold_operations.cpp)
target_include_directories(cold_operations PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(cold_operations PRIVATE cudump_cuda_headers cudump_sim)
set_target_properties(cold_operations PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(repeat_steps repeat_steps.cpp)
target_link_libraries(repeat_steps PRIVATE cudump_model)
set_target_properties(repeat_steps PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

cudump_check_cupti_tool(empty_callback)

# Shows that the benchmark still runs. It judges no time. Its own program is built without sanitizers.
if(NOT CUDUMP_SANITIZE)
  add_test(NAME bench_runs
    COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/run_bench.py" --prefix "${PROJECT_BINARY_DIR}"
            --sim --scale 0.001 --rounds 1 calls sustained filtered threads memory)
  set_tests_properties(bench_runs PROPERTIES ENVIRONMENT "CUDA_HOME=${CUDUMP_CUDA_INCLUDE}/..")
  add_test(NAME footprint_runs
    COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/footprint.py" --build "${PROJECT_BINARY_DIR}" --operations 10)
  foreach(bench diff_bench check_bench)
    add_test(NAME ${bench}_runs
      COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${bench}.py" --build "${PROJECT_BINARY_DIR}" --calls 1000 10000 --rounds 1)
  endforeach()
endif()
