cudump_layer(cudump_diff
  SOURCES align.cpp comparison.cpp data.cpp details.cpp diff.cpp episodes.cpp findings.cpp ignored.cpp leaves.cpp match.cpp
          match_pool.cpp match_releases.cpp noise.cpp pair_objects.cpp pairing.cpp ranks.cpp side.cpp
  USES cudump_analysis)

cudump_layer(cudump_diff_report
  SOURCES ranks_text.cpp report_html.cpp report_json.cpp report_text.cpp report_words.cpp shorten.cpp text_page.cpp
  USES cudump_trace)
