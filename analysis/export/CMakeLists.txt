cudump_layer(cudump_export SOURCES jsonl.cpp perfetto.cpp trace_events.cpp USES cudump_analysis)
