set(arch "arch/${CMAKE_SYSTEM_PROCESSOR}")
if(NOT EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${arch}")
  message(FATAL_ERROR "cudump has no dump/${arch}")
endif()

# Frames that stay on the stack while the driver runs hold nothing to clean up, so the program's own unwinder can
# pass through them on pthread_exit or an exception from a callback.
set(transparent_sources intercept.cpp optional_call.cpp raw_call.cpp ${CUDUMP_WRAPPER_SOURCES})
set_source_files_properties(${CUDUMP_WRAPPER_SOURCES} PROPERTIES GENERATED ON)
set_source_files_properties(${transparent_sources} PROPERTIES COMPILE_OPTIONS -fno-exceptions SKIP_PRECOMPILE_HEADERS ON)

# It runs only under Valgrind, so it is built for a quick build and a small size.
set(inspections "${CUDUMP_GENERATED}/api/inspections.cpp")
set_source_files_properties("${inspections}" PROPERTIES GENERATED ON COMPILE_OPTIONS "-O1;-fno-sanitize=all"
  SKIP_PRECOMPILE_HEADERS ON)

# Thousands of functions, each slow beside its wrapper: built for a quick build and a small size. As the last library
# to be linked, it lends the rest none of its copies of inline functions.
set_source_files_properties(${CUDUMP_OPTIONAL_SOURCES} PROPERTIES GENERATED ON)
add_library(cudump_optional_apis STATIC ${CUDUMP_OPTIONAL_SOURCES})
cudump_expose_folder(cudump_optional_apis PRIVATE dump)
target_compile_options(cudump_optional_apis PRIVATE -Og -g0 -fno-sanitize=all -fno-exceptions -fvisibility=hidden)
target_include_directories(cudump_optional_apis PRIVATE $<TARGET_PROPERTY:cudump_formatters,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(cudump_optional_apis PRIVATE cudump_api cudump_trace)

add_library(cudump_dump SHARED
  apis.cpp runtime_kernels.cpp scalars.cpp
  attach.cpp catalogue.cpp control.cpp disk_budget.cpp elf_object.cpp hooks.cpp kernel_queries.cpp kernel_registry.cpp
  lanes.cpp lifetime.cpp live_text.cpp loader.cpp nvtx.cpp recording.cpp settings.cpp slow_path.cpp watchers.cpp
  memcheck/copies.cpp memcheck/faults.cpp memcheck/inspector.cpp memcheck/memcheck.cpp "${inspections}"
  data/captures.cpp data/checksums.cpp data/data.cpp data/device.cpp data/hashes.cpp data/request.cpp data/snapshot.cpp
  live_effects.cpp own_calls.cpp stacks.cpp unwind.cpp
  thunks.cpp ${arch}/thunks.S ${transparent_sources})
if(CUDUMP_HAS_CUPTI)
  set(gpu_times copies.cpp gpu_times.cpp library.cpp session.cpp work_lane.cpp)
  list(TRANSFORM gpu_times PREPEND gpu_times/)
  target_sources(cudump_dump PRIVATE ${gpu_times})
  set_source_files_properties(${gpu_times} PROPERTIES COMPILE_OPTIONS "-isystem;${CUDUMP_CUPTI_INCLUDE}")
  # Not linked, but kept warning-free and linted.
  add_library(cudump_without_cupti OBJECT gpu_times/without_cupti.cpp)
  cudump_expose_folder(cudump_without_cupti PRIVATE dump)
  target_link_libraries(cudump_without_cupti PRIVATE cudump_formatters)
else()
  target_sources(cudump_dump PRIVATE gpu_times/without_cupti.cpp)
endif()
cudump_expose_folder(cudump_dump PRIVATE dump)
target_include_directories(cudump_dump PRIVATE ${arch})
cudump_use_common_headers(cudump_dump)
target_link_libraries(cudump_dump PRIVATE cudump_dark_api cudump_formatters cudump_render cudump_user_formatters cudump_schema)
target_link_libraries(cudump_dump PRIVATE cudump_optional_apis)
target_link_options(cudump_dump PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,now,-z,nodelete,-z,noexecstack")
target_link_options(cudump_dump PRIVATE LINKER:--wrap=_Unwind_Find_FDE)  # see unwind.cpp
if(NOT CUDUMP_SANITIZE)
  target_link_options(cudump_dump PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined,--as-needed)
endif()
set_target_properties(cudump_dump PROPERTIES OUTPUT_NAME cudump LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
install(TARGETS cudump_dump LIBRARY DESTINATION lib)
