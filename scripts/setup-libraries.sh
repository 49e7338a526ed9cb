#!/usr/bin/env bash
# Installs cuBLAS, cuDNN, NCCL and cuFFT, for the headers that the toolkit lacks.
source "$(dirname "$0")/common.sh"

download() {
  say "installing NVIDIA's PyPI packages of the libraries in $TOOLS/cuda-libraries"
  rm -rf "$TOOLS/cuda-libraries"
  "$TOOLS/venv/bin/python" -m pip install --quiet --no-deps --target "$TOOLS/cuda-libraries" \
    --requirement scripts/requirements-libraries.txt
}

once "$TOOLS/cuda-libraries/.installed" "$(<scripts/requirements-libraries.txt)" download
