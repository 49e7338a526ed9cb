find_package(CLI11 REQUIRED)

add_executable(cudump
  arguments.cpp
  check.cpp
  child_process.cpp
  diff.cpp
  driver_choice.cpp
  executable.cpp
  export.cpp
  installation.cpp
  library_options.cpp
  loader_setup.cpp
  main.cpp
  modules.cpp
  output.cpp
  output_folder.cpp
  replay.cpp
  run.cpp
  show.cpp
  stats.cpp)
cudump_expose_folder(cudump PRIVATE cli)
target_link_libraries(cudump PRIVATE cudump_analysis cudump_trace cudump_render cudump_user_formatters CLI11::CLI11)
target_link_libraries(cudump PRIVATE cudump_check cudump_diff cudump_diff_report cudump_export cudump_replay cudump_stacks cudump_text_log)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_DEFINITIONS CUDUMP_VERSION="${PROJECT_VERSION}")
if(NOT CUDUMP_SANITIZE)
  # An installed copy must start whichever libstdc++ the traced program's LD_LIBRARY_PATH selects.
  target_link_options(cudump PRIVATE -static-libstdc++ -static-libgcc)
endif()

install(TARGETS cudump RUNTIME DESTINATION bin)
