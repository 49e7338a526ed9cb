set(shapes "${CUDUMP_GENERATED}/api/shapes.cpp")
set_source_files_properties("${shapes}" PROPERTIES GENERATED ON)
add_library(cudump_shapes STATIC "${shapes}")
cudump_expose_folder(cudump_shapes PUBLIC replay/shapes)
target_compile_options(cudump_shapes PRIVATE -Og -g0 -fno-sanitize=all -fvisibility=hidden -Wno-invalid-offsetof)
target_link_libraries(cudump_shapes PRIVATE cudump_formatters)

set(profiler counters/absent)
if(CUDUMP_HAS_CUPTI)
  set(profiler counters/cupti)
  # Not linked, but kept warning-free and linted.
  add_library(cudump_without_profiler OBJECT counters/absent/without_profiler.cpp)
  target_link_libraries(cudump_without_profiler PRIVATE cudump_replay)
endif()
cudump_layer(cudump_replay LEVEL -O1 FOLDERS calls capture counters ${profiler} memory whole
  USES cudump_check cudump_driver cudump_scan_kernel cudump_shapes)
if(CUDUMP_HAS_CUPTI)
  target_include_directories(cudump_replay SYSTEM PRIVATE "${CUDUMP_CUPTI_INCLUDE}")
endif()

cudump_layer(cudump_reduce LEVEL -Og FOLDERS reduce USES cudump_replay)
