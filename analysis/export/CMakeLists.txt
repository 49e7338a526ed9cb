cudump_layer(cudump_export SOURCES perfetto.cpp trace_events.cpp USES cudump_analysis)
