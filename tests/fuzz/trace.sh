# shellcheck shell=bash disable=SC2034 # scripts/fuzz.sh reads these.
sources=(trace/*.cpp formatters/render/{call_json,call_text,value_text}.cpp)
flags=(-DXXH_INLINE_ALL -lzstd -lminizip)

make_seeds() { python3 tests/fuzz/seeds.py trace "${CUDUMP_TEST_BUILD:-build}" "$1"; }
