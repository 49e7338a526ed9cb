cudump_layer(cudump_base FOLDERS . SOURCES fmt_library.cpp USES tl::expected ${CUDUMP_ZSTD} Threads::Threads)
target_compile_definitions(cudump_base PUBLIC XXH_INLINE_ALL)
target_include_directories(cudump_base SYSTEM PUBLIC "$<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>")
set_source_files_properties(fmt_library.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
