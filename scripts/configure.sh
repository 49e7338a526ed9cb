#!/usr/bin/env bash
# configure.sh BUILD [CMAKE_FLAG...]: runs CMake with the tools that setup.sh found, unless nothing has changed.
source "$(dirname "$0")/common.sh"

build=$1
shift
flags=(
  "-DCUDUMP_CUDA_ROOT=$(installed_cuda || echo "$TOOLS/cuda")"
  "-DCUDUMP_PYTHON=$TOOLS/venv/bin/python"
  "-DCUDUMP_API_INCLUDE=$(library_headers)"
  "-DCUDUMP_CONDA_ROOT=$TOOLS/conda"
)
if command -v ccache >/dev/null; then
  flags+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
fi
flags+=("$@")

[[ -f $build/build.ninja ]] || rm -f "$build/.configured"
# The headers are searched for again, in case the toolkit is now another one.
once "$build/.configured" "${flags[*]}" \
  cmake -G Ninja -S . -B "$build" --no-warn-unused-cli -U CUDUMP_CUDA_INCLUDE "${flags[@]}"
