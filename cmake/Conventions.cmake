# What every target shares: the language level, warnings, output folders and the layering rule.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out like an installed one, so programs find their parts the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CUDUMP_GENERATED "${PROJECT_BINARY_DIR}/generated")

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
if(CUDUMP_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()
if(CUDUMP_SANITIZE)
  # -O1 would take twice as long to compile.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1")
  add_compile_options(-fsanitize=${CUDUMP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CUDUMP_SANITIZE})
endif()

# Lets TARGET and its users write #include "FOLDER/file.h", and opens no other folder to them.
# With the source root on the include path, a forbidden dependency on a header would go unnoticed.
function(cudump_expose_folder target scope folder)
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  get_filename_component(parent "${root}/${folder}" DIRECTORY)
  if(NOT EXISTS "${root}/${folder}") # It may lie in one that is exposed already.
    file(MAKE_DIRECTORY "${parent}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${root}/${folder}" SYMBOLIC)
  endif()
  target_include_directories(${target} ${scope} "${root}")
endfunction()

# GCC otherwise spends a tenth of its time collecting its own garbage, and a quarter in passes that gain nothing here.
set(thrift --param=ggc-min-heapsize=1048576 -fno-schedule-insns2 -fno-tree-vectorize -fno-tree-pta -fno-gcse
  -fno-tree-pre -fno-code-hoisting -fno-expensive-optimizations -fno-rerun-cse-after-loop -fno-tree-vrp)
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS) # as for clang-tidy, which does not know them
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${thrift}>")
endif()

# The readers' inner loops do gain from those passes.
function(cudump_optimise_fully)
  list(TRANSFORM thrift REPLACE "^-fno-" "-f" OUTPUT_VARIABLE passes)
  list(REMOVE_ITEM passes -fexpensive-optimizations)  # It would not match the precompiled headers.
  foreach(target IN LISTS ARGN)
    if(NOT CUDUMP_SANITIZE AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
      target_compile_options(${target} PRIVATE "$<$<AND:$<CONFIG:Release>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-O3;-Wno-stringop-overflow;${passes}>")
    endif()
  endforeach()
endfunction()

# Parsing these is most of what a small file takes to compile, so it is done once. clang-tidy goes without them, and
# so finds a missing #include.
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/common_headers.cpp" CONTENT "")
add_library(cudump_common_headers OBJECT "${PROJECT_BINARY_DIR}/common_headers.cpp")
target_compile_options(cudump_common_headers PRIVATE -fvisibility=hidden)
set(CUDUMP_COMMON_HEADERS
  <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <cstring> <deque> <filesystem> <functional> <map> <memory>
  <mutex> <optional> <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h>
  <tl/expected.hpp>)
target_precompile_headers(cudump_common_headers PRIVATE ${CUDUMP_COMMON_HEADERS})

function(cudump_use_common_headers target)
  target_precompile_headers(${target} REUSE_FROM cudump_common_headers)
  # They were compiled with -fPIC, which a program's -fPIE would contradict.
  target_compile_options(${target} PRIVATE -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections)
endfunction()

# Gives a target the sources in FOLDERS of the current one, compiled as one file: each would otherwise instantiate and
# optimise the same templates again. So two of them must not give one name to different things of their own.
# SOURCES are compiled apart. LEVEL is for code that does not run for every call, and is optimised less.
function(cudump_sources target)
  cmake_parse_arguments(ARG "" "LEVEL" "FOLDERS;SOURCES;USES" ${ARGN})
  file(RELATIVE_PATH here "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  foreach(folder IN LISTS ARG_FOLDERS)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
    target_sources(${target} PRIVATE ${sources})
    string(REGEX REPLACE "/\\.$" "" path "${here}/${folder}")
    cudump_expose_folder(${target} PUBLIC ${path})
  endforeach()
  target_sources(${target} PRIVATE ${ARG_SOURCES})
  set_source_files_properties(${ARG_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CUDUMP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  # GCC takes a source that is included for a header, whose anonymous namespaces would be a mistake.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  target_link_libraries(${target} PUBLIC ${ARG_USES})
  if(ARG_LEVEL AND NOT CUDUMP_SANITIZE)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${ARG_LEVEL}>)
  endif()
endfunction()

# A static library. It takes the arguments of cudump_sources.
function(cudump_layer target)
  add_library(${target} STATIC)
  cudump_sources(${target} ${ARGN})
  cudump_use_common_headers(${target})
endfunction()


# An installed copy must start whichever libstdc++ the traced program's LD_LIBRARY_PATH selects.
function(cudump_link_for_any_machine target)
  if(NOT CUDUMP_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--no-undefined)
  endif()
endfunction()

# Libraries are linked statically: traced programs bring their own copies, of other versions.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tl-expected REQUIRED)
find_path(CUDUMP_VALGRIND_INCLUDE valgrind/memcheck.h REQUIRED)
find_library(CUDUMP_ZSTD libzstd.a REQUIRED)
find_library(CUDUMP_LZ4 liblz4.a REQUIRED)
find_library(CUDUMP_ZLIB libz.a REQUIRED)
find_library(CUDUMP_MINIZIP libminizip.a REQUIRED)
find_library(CUDUMP_LIBARCHIVE libarchive.a REQUIRED)
# Debian's CMake package for toml++ names the shared library; the headers alone are enough.
find_path(CUDUMP_TOML_INCLUDE toml++/toml.h REQUIRED)
