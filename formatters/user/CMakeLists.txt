# What a plug-in is built against.
add_library(cudump_plugin_header INTERFACE)
target_include_directories(cudump_plugin_header INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(cudump_plugin_header INTERFACE fmt::fmt-header-only)
add_library(cudump::plugin ALIAS cudump_plugin_header)

cudump_layer(cudump_user_formatters
  SOURCES argument_key.cpp layout.cpp plugin_host.cpp styles.cpp toml_file.cpp user_formatters.cpp
  USES cudump_trace cudump_render cudump_schema ${CMAKE_DL_LIBS})
target_include_directories(cudump_user_formatters PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_include_directories(cudump_user_formatters SYSTEM PRIVATE "${CUDUMP_TOML_INCLUDE}")
