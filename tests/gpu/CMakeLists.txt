cudump_check_cupti_tool(cupti_witness)

# The frameworks are in the user's own Python, not in the one that holds the test tools.
function(cudump_gpu_test script)
  add_test(NAME gpu_${script} COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/${script}.py" --prefix "${PROJECT_BINARY_DIR}" ${ARGN})
  set_tests_properties(gpu_${script} PROPERTIES
    SKIP_RETURN_CODE 77 LABELS gpu ENVIRONMENT "CUDA_HOME=${CUDUMP_CUDA_INCLUDE}/..")
  if(CUDUMP_SANITIZE)
    # The driver cannot map its memory beside AddressSanitizer's, and Python is not built for it.
    set_tests_properties(gpu_${script} PROPERTIES DISABLED ON)
  endif()
endfunction()
cudump_gpu_test(changed_runs)
cudump_gpu_test(faulty_programs)
cudump_gpu_test(healthy_programs)
cudump_gpu_test(job)
cudump_gpu_test(replay --jobs 2)
cudump_gpu_test(run_workloads --jobs 2)
cudump_gpu_test(source_line)
cudump_gpu_test(spin_time)
cudump_gpu_test(tensor_programs)
cudump_gpu_test(whole_runs --jobs 1)  # Counters need the GPU to themselves.

add_test(NAME gpu_harness COMMAND "${CUDUMP_PYTHON}" -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}/test_harness.py")
