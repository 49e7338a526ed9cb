#!/usr/bin/env bash
# aarch64.sh build [MAKE_ARGUMENT...]: cross-compiles into build-aarch64, with the generator of the ordinary build.
# aarch64.sh run COMMAND...: runs a command under which aarch64 programs start through qemu-user.
source "$(dirname "$0")/common.sh"

root=$TOOLS/aarch64-root
libraries=(libabsl-dev libarchive-dev libdw-dev libdw1 libelf-dev libelf1 libfmt-dev libfmt9 liblz4-dev libminizip-dev
  librapidcheck-dev libzstd-dev zlib1g-dev)

# With package lists of its own, so that the machine's architectures stay as they are.
fetch_libraries() {
  say "unpacking Debian's arm64 libraries in $root"
  rm -rf "$root"
  mkdir -p "$root/apt/lists/partial"
  local package apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o APT::Sandbox::User=root
    -o "Dir::State::Lists=$root/apt/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$root/apt")
  "${apt[@]}" update || say "some package lists could not be fetched; trying with those at hand"
  (cd "$root/apt" && "${apt[@]}" download "${libraries[@]}")
  for package in "$root"/apt/*.deb; do dpkg-deb --extract "$package" "$root"; done
  rm -rf "$root/apt"
}

build() {
  apt_install g++-aarch64-linux-gnu qemu-user-static
  [[ -x $TOOLS/tools/cudump_codegen ]] || make TARGETS=cudump_generate
  once "$root/.installed" "${libraries[*]}" fetch_libraries
  make BUILD=build-aarch64 "$@" \
    CMAKE_FLAGS="--toolchain cmake/aarch64.cmake -DCUDUMP_CODEGEN=$TOOLS/tools/cudump_codegen ${CMAKE_FLAGS:-}"
}

# Since Linux 6.7 a user namespace has a binfmt_misc of its own, so the machine's is left alone.
run() {
  export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
  [[ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]] || exec "$@"
  # shellcheck disable=SC2016
  exec unshare --map-root-user --mount bash -ec '
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    grep "^:" /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec "$@"' - "$@"
}

[[ ${1:-} == build || ${1:-} == run ]] || die "usage: scripts/aarch64.sh build [MAKE_ARGUMENT...] | run COMMAND..."
"$@"
