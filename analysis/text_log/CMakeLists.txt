cudump_layer(cudump_text_log SOURCES open_runs.cpp USES cudump_analysis cudump_schema)
