find_package(CLI11 REQUIRED)

add_executable(cudump
  arguments.cpp
  check.cpp
  child_process.cpp
  diff.cpp
  doctor.cpp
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
  pack.cpp
  reference.cpp
  replay.cpp
  run.cpp
  show.cpp
  stats.cpp
  trace_input.cpp)
cudump_expose_folder(cudump PRIVATE cli)
target_link_libraries(cudump PRIVATE cudump_analysis cudump_trace cudump_render cudump_user_formatters CLI11::CLI11)
target_link_libraries(cudump PRIVATE cudump_check cudump_diff cudump_diff_report cudump_doctor cudump_export cudump_replay cudump_stacks cudump_text_log)
set_source_files_properties(arguments.cpp reference.cpp PROPERTIES COMPILE_DEFINITIONS CUDUMP_VERSION="${PROJECT_VERSION}")
cudump_use_common_headers(cudump)
cudump_link_for_any_machine(cudump)
add_dependencies(cudump cudump_probe)
install(TARGETS cudump RUNTIME DESTINATION bin)

function(cudump_install_reference form folder name)
  set(file "${PROJECT_BINARY_DIR}/${folder}/${name}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  add_custom_command(OUTPUT "${file}" COMMAND cudump --reference ${form} > "${file}" DEPENDS cudump VERBATIM)
  add_custom_target(cudump_reference_${form} ALL DEPENDS "${file}")
  install(FILES "${file}" DESTINATION ${folder})
endfunction()
cudump_install_reference(man share/man/man1 cudump.1)
cudump_install_reference(bash share/bash-completion/completions cudump)
