# Static, so that cudump runs where there is no libdw. Only libdw's reader of DWARF is used. Its dwfl_* half, and
# dwelf_elf_gnu_build_id, would link in a debuginfod client.
find_library(CUDUMP_LIBDW libdw.a REQUIRED)
find_library(CUDUMP_LIBELF libelf.a REQUIRED)
set(elfutils ${CUDUMP_LIBDW} ${CUDUMP_LIBELF})
# Debian's static ones cannot go into a library, so Python's reader then takes the machine's shared ones.
if(NOT CUDUMP_PORTABLE)
  find_library(CUDUMP_SHARED_LIBDW libdw.so REQUIRED)
  find_library(CUDUMP_SHARED_LIBELF libelf.so REQUIRED)
  set(in_library "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>")
  set(elfutils "$<IF:${in_library},${CUDUMP_SHARED_LIBDW},${CUDUMP_LIBDW}>" "$<IF:${in_library},${CUDUMP_SHARED_LIBELF},${CUDUMP_LIBELF}>")
endif()
cudump_layer(cudump_debug_info LEVEL -Og FOLDERS .
  USES cudump_user_formatters cudump_modules ${elfutils} ${CUDUMP_ZLIB} ${CUDUMP_ZSTD})
