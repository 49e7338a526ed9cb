cudump_layer(cudump_render FOLDERS render USES cudump_trace)

# What a plug-in is built against.
add_library(cudump_plugin_header INTERFACE)
target_include_directories(cudump_plugin_header INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(cudump_plugin_header INTERFACE fmt::fmt-header-only)
add_library(cudump::plugin ALIAS cudump_plugin_header)

cudump_layer(cudump_user_formatters LEVEL -Og FOLDERS user USES cudump_render ${CMAKE_DL_LIBS})
target_include_directories(cudump_user_formatters PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_include_directories(cudump_user_formatters SYSTEM PRIVATE "${CUDUMP_TOML_INCLUDE}")

set(generated "${CUDUMP_GENERATED}/api/arguments.cpp" "${CUDUMP_GENERATED}/api/display.cpp")
cudump_layer(cudump_formatters FOLDERS . SOURCES ${generated} USES cudump_trace cudump_api cudump_modules)
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
target_include_directories(cudump_formatters SYSTEM PUBLIC "${CUDUMP_VALGRIND_INCLUDE}")
