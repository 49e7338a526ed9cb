cudump_layer(cudump_trace FOLDERS format calls data effects SOURCES format/schema.cpp USES cudump_base)
# A schema is parsed once for a trace, and its parser is slow to optimise.
set_source_files_properties(format/schema.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
target_link_libraries(cudump_trace PRIVATE nlohmann_json::nlohmann_json cudump_schema)

# The tracer links this one, and no reader.
cudump_layer(cudump_write FOLDERS write USES cudump_trace)

cudump_layer(cudump_read FOLDERS read read/files read/format_1 read/format_2 read/text_log
  USES cudump_debug_info cudump_user_formatters cudump_write)
target_link_libraries(cudump_read PRIVATE ${CUDUMP_LIBARCHIVE} ${CUDUMP_MINIZIP} ${CUDUMP_ZLIB})

if(CUDUMP_SANITIZE)
  foreach(target cudump_trace cudump_read)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)  # The tests spend most of their time here.
  endforeach()
endif()
cudump_optimise_fully(cudump_trace cudump_read)
