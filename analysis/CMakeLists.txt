cudump_layer(cudump_analysis
  SOURCES
    image_report.cpp
    image_uses.cpp
    objects.cpp
    symbolic.cpp
    traced_run.cpp
  USES cudump_trace cudump_modules cudump_render cudump_user_formatters)

add_subdirectory(diff)
add_subdirectory(text_log)
