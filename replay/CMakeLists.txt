cudump_layer(cudump_replay
  SOURCES compare.cpp contents.cpp driver.cpp elements.cpp launch.cpp npy.cpp placement.cpp replay.cpp report.cpp
  USES cudump_trace cudump_modules cudump_cuda_headers ${CMAKE_DL_LIBS})
