cudump_layer(cudump_modules
  SOURCES cubin.cpp entries.cpp extent.cpp format.cpp kernels.cpp ptx.cpp unpack.cpp
  USES tl::expected ${CUDUMP_ZSTD} ${CUDUMP_LZ4})
