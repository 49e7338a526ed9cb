cudump_check_cupti_tool(cupti_witness)

# The frameworks are in the user's own Python, not in the one that holds the test tools.
add_test(NAME gpu_workloads
  COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/run_workloads.py" --prefix "${PROJECT_BINARY_DIR}" --jobs 2)
add_test(NAME gpu_source_line
  COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/source_line.py" --prefix "${PROJECT_BINARY_DIR}")
add_test(NAME gpu_replay
  COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/replay.py" --prefix "${PROJECT_BINARY_DIR}" --jobs 2)
set_tests_properties(gpu_workloads gpu_source_line gpu_replay PROPERTIES
  SKIP_RETURN_CODE 77 LABELS gpu ENVIRONMENT "CUDA_HOME=${CUDUMP_CUDA_INCLUDE}/..")
if(CUDUMP_SANITIZE)
  # The driver cannot map its memory beside AddressSanitizer's, and Python is not built for it.
  set_tests_properties(gpu_workloads gpu_source_line gpu_replay PROPERTIES DISABLED ON)
endif()

add_test(NAME gpu_harness COMMAND "${CUDUMP_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}/test_harness.py")
