# Libraries and programs that use the loader in unusual ways.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
include_directories(..)
link_libraries(cudump_cuda_headers ${CMAKE_DL_LIBS})

foreach(name plugin neighbour interposer)
  add_library(loader_${name} SHARED ${name}.cpp)
  set_target_properties(loader_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
target_link_libraries(loader_plugin cudump_sim)
target_link_options(loader_plugin PRIVATE LINKER:-z,now,-z,relro)

add_library(loader_bare_driver SHARED bare_driver.cpp)
set_target_properties(loader_bare_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/bare")
target_link_options(loader_bare_driver PRIVATE -nostartfiles)

foreach(name probe profiled_probe)
  add_executable(loader_${name} probe.cpp)
  set_target_properties(loader_${name} PROPERTIES OUTPUT_NAME ${name} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
endforeach()
target_link_options(loader_profiled_probe PRIVATE -pg -rdynamic)
