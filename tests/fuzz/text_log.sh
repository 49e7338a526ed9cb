# shellcheck shell=bash disable=SC2034 # scripts/fuzz.sh reads these.
build=${CUDUMP_TEST_BUILD:-build}
sources=(analysis/text_log/{call_parser,common_ground,line_syntax,text_run,value_typer,vocabulary}.cpp
  trace/{effects,encoder,files,fmt_library,folder,job,kernel,kernel_signature,process,schema,text,text_file,value}.cpp formatters/render/{call_json,call_text,value_text}.cpp
  "$build/generated/schema.cpp")
flags=(-DXXH_INLINE_ALL)

make_seeds() { python3 tests/fuzz/seeds.py text_log "$build" "$1"; }
