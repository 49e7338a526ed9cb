add_library(cudump_sim SHARED)
cudump_sources(cudump_sim LEVEL -Og FOLDERS . kernels memory SOURCES "${CUDUMP_GENERATED}/sim/entry_points.cpp")
target_link_libraries(cudump_sim PRIVATE cudump_api cudump_driver cudump_modules cudump_trace ${CMAKE_DL_LIBS})

# Like the real driver, it binds its own symbols: a preloaded cuInit changes nothing inside it.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(cudump_sim PRIVATE "LINKER:-Bsymbolic,-z,relro,-z,now,--version-script=${exports}")
cudump_link_for_any_machine(cudump_sim)
set_target_properties(cudump_sim PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cudump/sim"
  LINK_DEPENDS "${exports}")
install(TARGETS cudump_sim LIBRARY DESTINATION lib/cudump/sim)
