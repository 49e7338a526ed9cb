# Builds the generator, unless CUDUMP_CODEGEN names one that is built already (for another processor, say).

set(CUDUMP_CODEGEN "" CACHE FILEPATH "A generator to use in place of building one")
set(CUDUMP_LLVM_VERSION "" CACHE STRING "The major version of Clang to build the generator with")
if(CUDUMP_CODEGEN)
  return()
endif()

if(CUDUMP_LLVM_VERSION)
  find_program(CUDUMP_LLVM_CONFIG llvm-config-${CUDUMP_LLVM_VERSION} REQUIRED)
else()
  find_program(CUDUMP_LLVM_CONFIG NAMES llvm-config llvm-config-14 llvm-config-18 llvm-config-19 REQUIRED)
endif()
foreach(query includedir libdir version)
  execute_process(COMMAND ${CUDUMP_LLVM_CONFIG} --${query} OUTPUT_VARIABLE llvm_${query}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_library(CUDUMP_CLANG_LIBRARY clang-cpp PATHS "${llvm_libdir}" NO_DEFAULT_PATH REQUIRED)
find_library(CUDUMP_LLVM_LIBRARY LLVM PATHS "${llvm_libdir}" NO_DEFAULT_PATH REQUIRED)
file(GLOB builtin_headers "${llvm_libdir}/clang/*/include")
list(GET builtin_headers 0 builtin_headers)

add_executable(cudump_codegen ../base/json.cpp ../base/text.cpp)
cudump_sources(cudump_codegen FOLDERS . emit SOURCES parse.cpp)
cudump_expose_folder(cudump_codegen PRIVATE base)
cudump_expose_folder(cudump_codegen PRIVATE trace/effects)
target_include_directories(cudump_codegen SYSTEM PRIVATE "${llvm_includedir}")
target_compile_definitions(cudump_codegen PRIVATE "CLANG_BUILTIN_HEADERS=\"${builtin_headers}\"")
# It runs for a second, and Clang's headers take long to optimise.
target_compile_options(cudump_codegen PRIVATE -O0 -fno-sanitize=all)
target_link_options(cudump_codegen PRIVATE -fno-sanitize=all)
find_package(tomlplusplus REQUIRED)
target_link_libraries(cudump_codegen PRIVATE ${CUDUMP_CLANG_LIBRARY} ${CUDUMP_LLVM_LIBRARY} fmt::fmt
  tomlplusplus::tomlplusplus)
set_target_properties(cudump_codegen PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tools")
set(CUDUMP_CODEGEN cudump_codegen)
