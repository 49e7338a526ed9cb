cudump_layer(cudump_dark_api
  SOURCES memory_map.cpp wrap_table.cpp "${CUDUMP_GENERATED}/api/export_tables.cpp"
  USES cudump_trace cudump_render cudump_api)
