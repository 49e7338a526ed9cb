# A program of its own, so that a driver that crashes or hangs does not take `cudump doctor` with it.
add_executable(cudump_probe probe/probe.cpp)
target_link_libraries(cudump_probe PRIVATE cudump_driver)
cudump_use_common_headers(cudump_probe)
cudump_link_for_any_machine(cudump_probe)
set_target_properties(cudump_probe PROPERTIES
  OUTPUT_NAME probe RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cudump")
install(TARGETS cudump_probe RUNTIME DESTINATION lib/cudump)

cudump_layer(cudump_doctor LEVEL -Og FOLDERS . USES cudump_read)
