cudump_layer(cudump_analysis
  SOURCES
    call_filter.cpp
    fold.cpp
    fold_key.cpp
    gpu_join.cpp
    gpu_report.cpp
    image_report.cpp
    image_uses.cpp
    memory_report.cpp
    statistics.cpp
    symbolic.cpp
    traced_run.cpp
  USES cudump_model cudump_modules cudump_render cudump_user_formatters)

add_subdirectory(check)
add_subdirectory(diff)
add_subdirectory(export)
add_subdirectory(model)
add_subdirectory(stacks)
add_subdirectory(text_log)
