# A toolchain file for a build that runs on glibc 2.28. scripts/package.sh fetches the compiler and the libraries.
get_filename_component(conda "${CMAKE_CURRENT_LIST_DIR}/../build/conda" ABSOLUTE)
set(tools "${conda}/portable-compiler/bin/x86_64-conda-linux-gnu-")
set(CMAKE_C_COMPILER "${tools}gcc")
set(CMAKE_CXX_COMPILER "${tools}g++")
set(CUDUMP_PORTABLE ON)

# Nothing may come from the machine's own folders, which are for its newer glibc.
set(libraries "${conda}/portable-libraries" "${conda}/portable-older-libraries")
list(APPEND CMAKE_PREFIX_PATH ${libraries})
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
list(TRANSFORM libraries APPEND /include OUTPUT_VARIABLE CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES)
# Before glibc 2.34 these were libraries of their own.
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "-Wl,--as-needed -lpthread -ldl -lrt")
# The compiler would otherwise write its own folder into each program's search path.
set(link_flags "-specs=${conda}/portable-compiler/plain.specs -static-libstdc++ -static-libgcc")
# This libelf has a crc32 too, which would clash with zlib's if the linker came to it first.
string(APPEND link_flags " -Wl,-u,crc32,${conda}/portable-libraries/lib/libz.a")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS "${link_flags}")
endforeach()
