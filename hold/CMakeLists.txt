cudump_layer(cudump_hold LEVEL -Og FOLDERS . USES cudump_read cudump_driver)
