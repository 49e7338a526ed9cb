cudump_layer(cudump_trace
  SOURCES
    archive.cpp
    blobs.cpp
    call_assembler.cpp
    call_reader.cpp
    capture.cpp
    compact.cpp
    effects.cpp
    encoder.cpp
    files.cpp
    fmt_library.cpp
    folder.cpp
    gpu_work.cpp
    job.cpp
    kernel.cpp
    kernel_signature.cpp
    lane_reader.cpp
    lane_writer.cpp
    packed_segment.cpp
    process.cpp
    range.cpp
    record.cpp
    recording_options.cpp
    schema.cpp
    segment_reader.cpp
    stack.cpp
    text.cpp
    text_file.cpp
    trace.cpp
    trace_files.cpp
    value.cpp
  USES tl::expected nlohmann_json::nlohmann_json ${CUDUMP_ZSTD} Threads::Threads)
# Only readers open archives, so the tracer links none of this.
target_link_libraries(cudump_trace PRIVATE ${CUDUMP_MINIZIP} ${CUDUMP_ZLIB})
target_compile_definitions(cudump_trace PUBLIC XXH_INLINE_ALL)
target_include_directories(cudump_trace SYSTEM PUBLIC "$<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>")
set_source_files_properties(fmt_library.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
if(CUDUMP_SANITIZE)
  target_compile_options(cudump_trace PRIVATE $<$<CONFIG:Release>:-O1>)  # The tests spend most of their time here.
endif()
