# Static, so that cudump runs where there is no libdw. Only libdw's reader of DWARF is used. Its dwfl_* half, and
# dwelf_elf_gnu_build_id, would link in a debuginfod client.
find_library(CUDUMP_LIBDW libdw.a REQUIRED)
find_library(CUDUMP_LIBELF libelf.a REQUIRED)
cudump_layer(cudump_debug_info LEVEL -Og FOLDERS .
  USES cudump_user_formatters cudump_modules ${CUDUMP_LIBDW} ${CUDUMP_LIBELF} ${CUDUMP_ZLIB} ${CUDUMP_ZSTD})
