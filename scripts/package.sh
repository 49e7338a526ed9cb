#!/usr/bin/env bash
# package.sh OUTPUT: builds for glibc 2.28 in build/portable, and leaves a .tar.gz, a .deb and a wheel in OUTPUT.
source "$(dirname "$0")/common.sh"

(($# == 1)) || die "usage: scripts/package.sh OUTPUT"
output=$(realpath "$1")
build=$TOOLS/portable
python=$TOOLS/venv/bin/python

provide_with_dependencies portable-compiler gxx_impl_linux-64=12.4 sysroot_linux-64=2.28
provide portable-libraries cli11=2.3.2 cpp-expected=1.0.0 elfutils=0.194 fmt=9.1 libabseil=20220623 libarchive=3.8.9 \
  nlohmann_json=3.12.0 tomlplusplus=3.3.0 valgrind=3.27.1 xxhash=0.8.3 zlib=1.3.2 zstd=1.5.7 zstd-static=1.5.7
# libarchive asks for a newer one, which matters only to its shared library.
provide portable-older-libraries lz4-c=1.9.4 lz4-c-static=1.9.4
# conda-forge has no static minizip. The machine's needs nothing newer, or the link would fail.
ln -sfn /usr/include/minizip "$TOOLS/conda/portable-older-libraries/include/"
ln -sfn "$(gcc -print-file-name=libminizip.a)" "$TOOLS/conda/portable-older-libraries/lib/"
compiler=$TOOLS/conda/portable-compiler
"$compiler/bin/x86_64-conda-linux-gnu-gcc" -dumpspecs >"$compiler/plain.specs"

defines=("CMAKE_TOOLCHAIN_FILE=$PWD/cmake/portable.cmake" "CUDUMP_CODEGEN=$TOOLS/tools/cudump_codegen" CUDUMP_TEST_PROGRAMS=ON
  "CUDUMP_CUDA_ROOT=$(installed_cuda || echo "$TOOLS/cuda")" "CUDUMP_API_INCLUDE=$(library_headers)")

# Both kinds of package come from the same objects.
rm -rf "$build/wheel" "$output"/cudump-*.whl
PATH=$TOOLS/venv/bin:$PATH "$python" -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$build/wheel" \
  "--config-settings=build-dir=$build" "${defines[@]/#/--config-settings=cmake.define.}" .
PATH=$TOOLS/venv/bin:$PATH "$python" -m auditwheel repair --plat manylinux_2_28_x86_64 --only-plat \
  --wheel-dir "$output" "$build"/wheel/*.whl

cmake -U 'SKBUILD*' "$build" >/dev/null
cmake --build "$build" --target cudump_product cudump_reference_man cudump_reference_bash
cpack --config "$build/CPackConfig.cmake" -B "$build/packages"
cp "$build"/packages/cudump*.{tar.gz,deb} "$output"
