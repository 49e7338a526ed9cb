cudump_layer(cudump_text_log
  SOURCES call_parser.cpp common_ground.cpp line_syntax.cpp open_runs.cpp text_run.cpp value_typer.cpp vocabulary.cpp
  USES cudump_analysis cudump_schema)
