cudump_layer(cudump_diff
  SOURCES align.cpp comparison.cpp details.cpp diff.cpp findings.cpp leaves.cpp match.cpp match_releases.cpp noise.cpp pair_objects.cpp pairing.cpp
          side.cpp
  USES cudump_analysis)
