include(Generator.cmake)

set(CUDUMP_ANNOTATIONS "${PROJECT_SOURCE_DIR}/annotations")
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${CUDUMP_ANNOTATIONS}/*" "${CMAKE_CURRENT_SOURCE_DIR}/stand_ins/*")

# A file for each optional API, which is empty if its header is missing.
set(optional_sources "${CUDUMP_GENERATED}/optional_table.cpp")
if(CUDUMP_OPTIONAL_APIS)
  file(GLOB descriptions CONFIGURE_DEPENDS "${CUDUMP_ANNOTATIONS}/*/api.toml")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${descriptions})
  foreach(description IN LISTS descriptions)
    file(STRINGS "${description}" is_optional REGEX "^[ \t]*optional[ \t]*=[ \t]*true")
    get_filename_component(folder "${description}" DIRECTORY)
    get_filename_component(name "${folder}" NAME)
    if(is_optional)
      list(APPEND optional_sources "${CUDUMP_GENERATED}/optional/${name}.cpp")
    endif()
  endforeach()
else()
  set(scope --core-only)
endif()
set(CUDUMP_OPTIONAL_SOURCES ${optional_sources} PARENT_SCOPE)

set(other_outputs api/headers.h api/functions.h api/display.h api/export_tables.cpp api/arguments.cpp api/display.cpp
    api/wrappers.cpp schema.cpp schema.json
    api/inspections.cpp api/shapes.cpp sim/entry_points.cpp tests/every_function.cpp unclassified.txt
    optional_schema.cpp optional_schema.json)
list(TRANSFORM other_outputs PREPEND "${CUDUMP_GENERATED}/")

set(header_folders "${CUDUMP_CUDA_INCLUDE}" "${PROJECT_SOURCE_DIR}/dark_api/declarations" "${CUDUMP_ANNOTATIONS}"
    ${CUDUMP_API_INCLUDE})
set(stand_ins "${CMAKE_CURRENT_SOURCE_DIR}/stand_ins")
list(TRANSFORM header_folders PREPEND "-isystem" OUTPUT_VARIABLE include_flags)

add_custom_command(
  OUTPUT "${CUDUMP_GENERATED}/stamp"
  BYPRODUCTS ${optional_sources} ${other_outputs}
  COMMAND ${CUDUMP_CODEGEN} "${CUDUMP_ANNOTATIONS}" "${CUDUMP_GENERATED}" ${scope} ${include_flags}
          "-idirafter${stand_ins}"
  COMMAND ${CMAKE_COMMAND} -E touch "${CUDUMP_GENERATED}/stamp"
  DEPENDS ${CUDUMP_CODEGEN} ${inputs} "${CUDUMP_CUDA_INCLUDE}/cuda.h"
          "${PROJECT_SOURCE_DIR}/dark_api/declarations/export_tables.h"
  COMMENT "Generating wrappers, formatters and the schema"
  VERBATIM)
add_custom_target(cudump_generate DEPENDS "${CUDUMP_GENERATED}/stamp")

# For code that includes the generated api/ headers.
add_library(cudump_api INTERFACE)
target_include_directories(cudump_api SYSTEM INTERFACE "${CUDUMP_GENERATED}" ${header_folders})
target_compile_options(cudump_api INTERFACE "-idirafter${stand_ins}" -Wno-deprecated-declarations)
add_dependencies(cudump_api cudump_generate)

# The schema as data, which needs no CUDA header.
add_library(cudump_schema STATIC "${CUDUMP_GENERATED}/schema.cpp" "${CUDUMP_GENERATED}/optional_schema.cpp")
add_dependencies(cudump_schema cudump_generate)
