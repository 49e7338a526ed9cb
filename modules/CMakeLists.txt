cudump_layer(cudump_modules LEVEL -O1 FOLDERS . USES cudump_base ${CUDUMP_LZ4})
