#!/usr/bin/env bash
# scripts/fuzz.sh TARGET SECONDS: runs tests/fuzz/TARGET.cpp under libFuzzer, ASan and UBSan.
source "$(dirname "$0")/common.sh"

[[ $# == 2 && $2 =~ ^[1-9][0-9]*$ ]] || die "usage: scripts/fuzz.sh TARGET SECONDS"
target=$1 seconds=$2
[[ -f tests/fuzz/$target.cpp ]] || die "there is no fuzz target '$target'; see tests/fuzz/"
apt_install clang-19 libclang-rt-19-dev

make TARGETS=all # The seeds are recorded with the ordinary build.
make BUILD=build-fuzz TARGETS="fuzz_$target" CMAKE_FLAGS="-DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_C_COMPILER=clang-19 \
  -DCUDUMP_CODEGEN=$TOOLS/tools/cudump_codegen -DCUDUMP_OPTIONAL_APIS=OFF -DCUDUMP_SANITIZE=fuzzer-no-link,address,undefined"
folder=$TOOLS/fuzz/$target
mkdir -p "$folder/seeds" "$folder/corpus"
NVCC=$(installed_cuda || echo "$TOOLS/cuda")/bin/nvcc python3 tests/fuzz/seeds.py "$target" build "$folder/seeds"
exec "build-fuzz/tests/fuzz/fuzz_$target" -max_total_time="$seconds" -timeout=20 -print_final_stats=1 \
  -artifact_prefix="$folder/" "$folder/corpus" "$folder/seeds"
