#!/usr/bin/env bash
# Installs the conda-forge packages that some tests use, each set in build/conda/NAME.
source "$(dirname "$0")/common.sh"

# NVIDIA's real driver library for CUDA 13.2, which loads without a GPU: cuda-compat/libcuda.so.1.
provide cuda-compat cuda-compat-impl=595.45.04

# The reference for what a fatbin holds: bin/cuobjdump.
provide cuobjdump cuda-cuobjdump=13.0.85

# The linter of .github/workflows: bin/actionlint.
provide actionlint actionlint=1.7.12

# The oldest and the newest headers that cudump supports.
provide headers-12.0 cuda-cudart-dev_linux-64=12.0
provide headers-13.2 cuda-cudart-dev_linux-64=13.2 cuda-profiler-api=13.2

# Each Python whose frames the tracer reads. ctypes needs libffi, and a t marks a free-threaded build.
for version in 3.10 3.11 3.12; do provide "python-$version" "python=$version.*=*_cpython" libffi; done
for version in 3.13 3.13t 3.14 3.14t; do provide "python-$version" "python=${version%t}.*=*_cp${version/./}" libffi; done
