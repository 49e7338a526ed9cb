# find_package(cudump): the targets cudump::plugin and cudump::cudump, and the function cudump_add_plugin.
if(NOT TARGET cudump::plugin)
  get_filename_component(cudump_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(cudump::plugin INTERFACE IMPORTED)
  set_target_properties(cudump::plugin PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${cudump_prefix}/include;${cudump_prefix}/include/cudump/bundled"
    INTERFACE_COMPILE_DEFINITIONS FMT_HEADER_ONLY
    INTERFACE_COMPILE_FEATURES cxx_std_17)
  add_executable(cudump::cudump IMPORTED)
  set_target_properties(cudump::cudump PROPERTIES IMPORTED_LOCATION "${cudump_prefix}/bin/cudump")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/cudumpPlugin.cmake")
