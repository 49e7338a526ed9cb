cudump_layer(cudump_model
  SOURCES coverage.cpp device_usage.cpp effects.cpp graphs.cpp handles.cpp memory.cpp objects.cpp operation.cpp
          order.cpp process_state.cpp streams.cpp
  USES cudump_trace)

# Abseil's B-tree is header-only, except under a sanitizer, where it checks its iterators.
if(CUDUMP_SANITIZE)
  find_library(CUDUMP_ABSL_LOGGING absl_raw_logging_internal REQUIRED)
  target_link_libraries(cudump_model PUBLIC ${CUDUMP_ABSL_LOGGING})
endif()
