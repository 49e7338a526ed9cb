add_library(cudump_driver INTERFACE)
cudump_expose_folder(cudump_driver INTERFACE driver)
target_link_libraries(cudump_driver INTERFACE cudump_base cudump_cuda_headers ${CMAKE_DL_LIBS})

# The tracer and replay both launch it.
cudump_layer(cudump_scan_kernel LEVEL -Og FOLDERS scan USES cudump_trace)
