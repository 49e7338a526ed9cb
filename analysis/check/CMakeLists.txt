file(GLOB rules CONFIGURE_DEPENDS rules/*.cpp)
cudump_layer(cudump_check
  SOURCES byte_ranges.cpp check.cpp findings.cpp report.cpp rule.cpp ${rules}
  USES cudump_analysis)
