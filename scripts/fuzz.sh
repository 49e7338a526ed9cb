#!/usr/bin/env bash
# scripts/fuzz.sh TARGET SECONDS: runs tests/fuzz/TARGET.cpp under libFuzzer, ASan and UBSan.
# tests/fuzz/TARGET.sh sets `sources` and `flags`, and defines make_seeds FOLDER.
source "$(dirname "$0")/common.sh"

[[ $# == 2 && $2 =~ ^[1-9][0-9]*$ ]] || die "usage: scripts/fuzz.sh TARGET SECONDS"
target=$1 seconds=$2 sources=() flags=()
[[ -f tests/fuzz/$target.sh ]] || die "there is no fuzz target '$target'; see tests/fuzz/"
# shellcheck source=/dev/null
source "tests/fuzz/$target.sh"
apt_install clang-19 libclang-rt-19-dev

folder=$TOOLS/fuzz/$target
mkdir -p "$folder/seeds" "$folder/corpus"
make_seeds "$folder/seeds"
clang++-19 -std=c++20 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I. \
  "tests/fuzz/$target.cpp" "${sources[@]}" "${flags[@]}" -o "$folder/fuzzer"
exec "$folder/fuzzer" -max_total_time="$seconds" -timeout=20 -print_final_stats=1 -artifact_prefix="$folder/" \
  "$folder/corpus" "$folder/seeds"
