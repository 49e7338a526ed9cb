cudump_layer(cudump_replay LEVEL -O1 FOLDERS . USES cudump_read cudump_modules cudump_driver)
