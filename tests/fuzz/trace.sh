# shellcheck shell=bash disable=SC2034 # scripts/fuzz.sh reads these.
build=${CUDUMP_TEST_BUILD:-build}
sources=(trace/*.cpp formatters/render/{call_json,call_text,value_text}.cpp "$build"/generated/{,optional_}schema.cpp)
flags=(-DXXH_INLINE_ALL -lzstd -lminizip)

make_seeds() { python3 tests/fuzz/seeds.py trace "$build" "$1"; }
