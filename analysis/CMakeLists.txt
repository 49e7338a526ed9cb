cudump_layer(cudump_analysis
  SOURCES
    call_filter.cpp
    copy_statistics.cpp
    fold.cpp
    fold_key.cpp
    fold_text.cpp
    gpu_join.cpp
    gpu_report.cpp
    image_listing.cpp
    image_report.cpp
    image_uses.cpp
    memory_report.cpp
    pack.cpp
    statistics.cpp
    statistics_tables.cpp
    symbolic.cpp
    table.cpp
    traced_run.cpp
  USES cudump_model cudump_modules cudump_render cudump_user_formatters)

add_subdirectory(check)
add_subdirectory(diff)
add_subdirectory(export)
add_subdirectory(model)
add_subdirectory(stacks)
add_subdirectory(text_log)
