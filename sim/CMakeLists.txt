set(entry_points "${CUDUMP_GENERATED}/sim/entry_points.cpp")
set_source_files_properties("${entry_points}" PROPERTIES GENERATED ON)

add_library(cudump_sim SHARED
  arrays.cpp contexts.cpp copies.cpp devices.cpp driver.cpp error_names.cpp events.cpp export_tables.cpp graphs.cpp
  host_kernels.cpp image.cpp ipc.cpp kernels.cpp launches.cpp linker.cpp memory.cpp memsets.cpp modules.cpp pointers.cpp pools.cpp
  proc_address.cpp streams.cpp virtual_memory.cpp "${entry_points}")
add_dependencies(cudump_sim cudump_generate)
cudump_expose_folder(cudump_sim PRIVATE sim)
target_link_libraries(cudump_sim PRIVATE cudump_api cudump_modules Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(cudump_sim PRIVATE -Wno-deprecated-declarations)

# Like the real driver, it binds its own symbols: a preloaded cuInit changes nothing inside it.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(cudump_sim PRIVATE "LINKER:-Bsymbolic,-z,relro,-z,now,--version-script=${exports}")
if(NOT CUDUMP_SANITIZE)
  target_link_options(cudump_sim PRIVATE -static-libstdc++ -static-libgcc "LINKER:--no-undefined,--gc-sections")
endif()
set_target_properties(cudump_sim PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cudump/sim"
  LINK_DEPENDS "${exports}")
install(TARGETS cudump_sim LIBRARY DESTINATION lib/cudump/sim)
