find_package(CLI11 REQUIRED)

add_executable(cudump)
cudump_sources(cudump LEVEL -Og FOLDERS . commands launch SOURCES arguments.cpp
  USES cudump_analysis cudump_check cudump_diff_report cudump_doctor cudump_hold cudump_memory_report cudump_reduce cudump_why
  cudump_write CLI11::CLI11)
target_compile_definitions(cudump PRIVATE CUDUMP_VERSION="${PROJECT_VERSION}")
cudump_use_common_headers(cudump)
cudump_link_for_any_machine(cudump)
# Of a template's copies, the first is linked. Those of the layers that every command runs through are optimised best,
# and with them a command needs no pages of other commands' code.
set(common_layers cudump_read cudump_trace cudump_base cudump_render cudump_model)
list(TRANSFORM common_layers REPLACE ".+" "$<TARGET_FILE:\\0>")
target_link_options(cudump PRIVATE LINKER:--whole-archive ${common_layers} LINKER:--no-whole-archive)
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
