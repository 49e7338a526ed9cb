#!/usr/bin/env bash
# After `make package`: installs the tarball and the wheel on a root with glibc 2.28, and runs tests of each there.
source "$(dirname "$0")/common.sh"

apt_install bubblewrap
provide_with_dependencies old-root-tools python=3.10 pip pytest bash coreutils binutils
tools=$TOOLS/conda/old-root-tools
work=$TOOLS/old-root
sysroot=$TOOLS/conda/portable-compiler/x86_64-conda-linux-gnu/sysroot

# The traced programs must be built for that glibc too.
cmake --build "$TOOLS/portable" --target saxpy mock_driver tests/programs/loader/all \
  program_{allocate,forks,get_proc_address,no_cuda,open_and_call,stacks,threads,undeclared}

# The root has that C library with its loader, a shell and Python, and nothing of this machine.
inside() {
  bwrap --unshare-pid --ro-bind "$sysroot/lib64" /lib64 --symlink ../lib64 /usr/lib64 --symlink "$tools/bin/bash" /bin/sh \
    --bind "$PWD" "$PWD" --proc /proc --dev /dev --tmpfs /tmp --clearenv --setenv PATH "$tools/bin" --setenv HOME "$work/home" \
    --setenv PYTHONDONTWRITEBYTECODE 1 "$@"
}

try() {
  local prefix=$1
  ln -s "$TOOLS/portable/tests" "$prefix/tests"
  cp "$TOOLS/portable/bin/saxpy" "$prefix/bin"
  inside --setenv CUDUMP_TEST_BUILD "$prefix" python -m pytest -q -p no:cacheprovider \
    tests/e2e/old_root.py tests/e2e/test_{interception,loader}.py
}

rm -rf "$work"
mkdir -p "$work"/{home,tarball}
tar -xf "$TOOLS"/cudump-*.tar.gz -C "$work/tarball" --strip-components 1
try "$work/tarball"

inside python -m venv "$work/venv"
inside "$work/venv/bin/pip" install --quiet --no-index "$TOOLS"/cudump-*.whl
try "$work/venv"

inside python -m pip install --quiet --no-index --user --no-warn-script-location "$TOOLS"/cudump-*.whl
try "$work/home/.local"
