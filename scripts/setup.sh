#!/usr/bin/env bash
# Installs what the build and the tests need on Debian 12 or Ubuntu 24.04. Does nothing if it is all there.
source "$(dirname "$0")/common.sh"

create_venv() {
  say "installing the Python tools in $TOOLS/venv"
  python3 -m venv --clear "$TOOLS/venv"
  "$TOOLS/venv/bin/python" -m pip install --quiet --requirement scripts/requirements-tools.txt
}

download_cuda() {
  say "no CUDA toolkit found; installing NVIDIA's PyPI packages in $TOOLS/cuda"
  rm -rf "$TOOLS/cuda-packages"
  "$TOOLS/venv/bin/python" -m pip install --quiet --no-deps --target "$TOOLS/cuda-packages" \
    --requirement scripts/requirements-cuda.txt
  ln -sfn cuda-packages/nvidia/cu13 "$TOOLS/cuda"
  # A wheel cannot hold the symbolic links that nvcc and the linker look for.
  ln -s lib "$TOOLS/cuda/lib64"
  ln -s libcudart.so.13 "$TOOLS/cuda/lib/libcudart.so"
  ln -s libcupti.so.13 "$TOOLS/cuda/lib/libcupti.so"
}

apt_install ca-certificates g++ cmake ninja-build python3-venv time valgrind \
  libclang-dev libclang-cpp-dev llvm-dev \
  libfmt-dev libzstd-dev liblz4-dev libxxhash-dev libcli11-dev libtomlplusplus-dev libexpected-dev \
  nlohmann-json3-dev libdw-dev libelf-dev zlib1g-dev libminizip-dev libarchive-dev \
  doctest-dev librapidcheck-dev libabsl-dev

mkdir -p "$TOOLS"
# A virtual environment does not survive a move, so its place is part of the key.
once "$TOOLS/venv/.installed" "$TOOLS $(<scripts/requirements-tools.txt)" create_venv
if ! installed_cuda >/dev/null; then
  once "$TOOLS/cuda-packages/.installed" "$(<scripts/requirements-cuda.txt)" download_cuda
fi
