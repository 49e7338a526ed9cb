cudump_layer(cudump_trace
  SOURCES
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
    value.cpp
  USES tl::expected nlohmann_json::nlohmann_json ${CUDUMP_ZSTD} Threads::Threads)
target_compile_definitions(cudump_trace PUBLIC XXH_INLINE_ALL)
target_include_directories(cudump_trace SYSTEM PUBLIC "$<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>")
