cudump_layer(cudump_analysis
  SOURCES image_report.cpp image_uses.cpp
  USES cudump_trace cudump_modules)
