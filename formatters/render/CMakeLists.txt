cudump_layer(cudump_render SOURCES call_json.cpp call_text.cpp stack_text.cpp value_text.cpp USES cudump_trace)
