add_subdirectory(render)
add_subdirectory(user)

cudump_layer(cudump_formatters
  SOURCES checked_read.cpp images.cpp jit_options.cpp kernels.cpp value_writer.cpp
          ${CUDUMP_FORMATTER_SOURCES}
  USES cudump_trace cudump_api cudump_modules)
target_include_directories(cudump_formatters SYSTEM PUBLIC "${CUDUMP_VALGRIND_INCLUDE}")
set_source_files_properties(${CUDUMP_FORMATTER_SOURCES} PROPERTIES GENERATED ON COMPILE_OPTIONS -fno-exceptions
  SKIP_PRECOMPILE_HEADERS ON)
