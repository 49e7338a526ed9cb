cudump_layer(cudump_model FOLDERS model calls tensors USES cudump_read cudump_options cudump_modules)
# Abseil's B-tree is header-only, except under a sanitizer, where it checks its iterators.
if(CUDUMP_SANITIZE)
  find_library(CUDUMP_ABSL_LOGGING absl_raw_logging_internal REQUIRED)
  target_link_libraries(cudump_model PUBLIC ${CUDUMP_ABSL_LOGGING})
endif()

cudump_layer(cudump_check FOLDERS check check/explain check/rules USES cudump_model)
cudump_layer(cudump_diff FOLDERS diff diff/match diff/tensors USES cudump_model)
cudump_layer(cudump_diff_report LEVEL -Og FOLDERS diff/describe diff/report USES cudump_diff cudump_stacks)
cudump_layer(cudump_fold FOLDERS fold USES cudump_model)
cudump_layer(cudump_memory LEVEL -O1 FOLDERS memory USES cudump_model)
cudump_layer(cudump_memory_report LEVEL -Og FOLDERS memory/report USES cudump_memory)
cudump_layer(cudump_analysis LEVEL -O1 FOLDERS export images stats SOURCES stats/statistics.cpp
  USES cudump_fold cudump_memory cudump_modules)
# It runs for every repeat.
if(NOT CUDUMP_SANITIZE)
  set_source_files_properties(stats/statistics.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
endif()

cudump_layer(cudump_why LEVEL -Og FOLDERS why USES cudump_check cudump_memory_report cudump_stacks)
cudump_layer(cudump_stacks LEVEL -Og FOLDERS stacks USES cudump_debug_info)
cudump_optimise_fully(cudump_model cudump_diff cudump_fold)
cudump_layer(cudump_tables FOLDERS tables USES cudump_analysis cudump_stacks)
