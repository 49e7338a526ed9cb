set(arch "arch/${CMAKE_SYSTEM_PROCESSOR}")
if(NOT EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${arch}")
  message(FATAL_ERROR "cudump has no dump/${arch}")
endif()

cudump_layer(cudump_options LEVEL -Og FOLDERS options USES cudump_render)

# Generated code for the optional APIs and for Valgrind, built for a quick build and a small size. As the last library
# to be linked, it lends the rest none of its copies of inline functions.
add_library(cudump_optional_apis STATIC ${CUDUMP_OPTIONAL_SOURCES} "${CUDUMP_GENERATED}/api/inspections.cpp")
cudump_expose_folder(cudump_optional_apis PRIVATE dump)
target_compile_options(cudump_optional_apis PRIVATE -Og -g0 -fno-sanitize=all -fvisibility=hidden)
target_link_libraries(cudump_optional_apis PRIVATE cudump_formatters)
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT CUDUMP_SANITIZE)
  cudump_use_common_headers(cudump_optional_apis)
endif()

# Frames that stay on the stack while the driver runs hold nothing to clean up, so the program's own unwinder can
# pass through them on pthread_exit or an exception from a callback. The generated wrappers have no destructors.
set(transparent record/intercept.cpp record/launches.cpp libraries/optional_call.cpp attach/raw_call.cpp)
set(prefetch_to_write "$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprfchw>")
set_source_files_properties(${transparent} PROPERTIES
  COMPILE_OPTIONS "-fno-exceptions;-fno-plt;${prefetch_to_write};$<$<CONFIG:Release>:-O2>" SKIP_PRECOMPILE_HEADERS ON)

# Without this, -O1 leaves functions that are marked hot among the others.
set_source_files_properties("${CUDUMP_GENERATED}/api/wrappers.cpp" PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-freorder-functions>)

if(NOT CUDUMP_SANITIZE)
  set_source_files_properties(python/python_stacks.cpp tensors/events.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
endif()

add_library(cudump_dump SHARED)
cudump_expose_folder(cudump_dump PRIVATE dump)
set(folders attach data faults kernels libraries live memcheck nvtx python reasons record replayable scans stacks tensors)
if(CUDUMP_HAS_CUPTI)
  list(APPEND folders gpu_times)
  target_include_directories(cudump_dump SYSTEM PRIVATE "${CUDUMP_CUPTI_INCLUDE}")
  # Not linked, but kept warning-free and linted.
  add_library(cudump_without_cupti OBJECT gpu_times/absent/without_cupti.cpp)
  cudump_expose_folder(cudump_without_cupti PRIVATE dump)
  target_link_libraries(cudump_without_cupti PRIVATE cudump_formatters)
else()
  list(APPEND folders gpu_times/absent)
endif()
cudump_sources(cudump_dump LEVEL -O1 FOLDERS ${folders}
  SOURCES ${arch}/thunks.S nvtx/nvtx.cpp python/python_stacks.cpp tensors/events.cpp ${transparent} "${CUDUMP_GENERATED}/api/wrappers.cpp")
target_include_directories(cudump_dump PRIVATE ${arch})
cudump_use_common_headers(cudump_dump)
target_link_libraries(cudump_dump PRIVATE cudump_dark_api cudump_driver cudump_formatters cudump_options
  cudump_scan_kernel cudump_user_formatters cudump_write cudump_optional_apis)
target_link_options(cudump_dump PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,now,-z,nodelete,-z,noexecstack,--as-needed")
target_link_options(cudump_dump PRIVATE LINKER:--wrap=_Unwind_Find_FDE)  # see unwind.cpp
cudump_link_for_any_machine(cudump_dump)
set_target_properties(cudump_dump PROPERTIES OUTPUT_NAME cudump LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
install(TARGETS cudump_dump LIBRARY DESTINATION lib)
