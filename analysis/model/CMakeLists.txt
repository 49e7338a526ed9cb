cudump_layer(cudump_model
  SOURCES coverage.cpp device_usage.cpp effects.cpp graphs.cpp handles.cpp memory.cpp objects.cpp operation.cpp
          order.cpp process_state.cpp streams.cpp
  USES cudump_trace)
