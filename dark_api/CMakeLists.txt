cudump_layer(cudump_dark_api LEVEL -Og FOLDERS . SOURCES "${CUDUMP_GENERATED}/api/export_tables.cpp" USES cudump_render cudump_api)
