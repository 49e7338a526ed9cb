# shellcheck shell=bash
# What the set-up scripts share. Sourcing it moves to the source root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Downloads live in one place, whichever build folder uses them.
export TOOLS="$PWD/build"

say() { printf 'cudump: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# once STAMP KEY COMMAND...: runs COMMAND unless it has already succeeded for this KEY.
once() {
  local stamp=$1 key=$2
  shift 2
  if [[ -f $stamp && $(<"$stamp") == "$key" ]]; then return; fi
  rm -f "$stamp"
  "$@"
  printf '%s\n' "$key" >"$stamp"
}

# apt_install PACKAGE...: installs those that are missing, and needs neither root nor the network if none is.
apt_install() {
  if ! command -v apt-get >/dev/null; then
    say "no apt here, so assuming that the equivalents of these are installed: $*"
    return
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  if ((${#missing[@]} == 0)); then return; fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update || say "some package lists could not be updated; trying with those at hand"
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

# Prints the root of an installed CUDA toolkit, version 12 or later, or fails if there is none.
installed_cuda() {
  local root nvcc version
  nvcc=$(command -v nvcc || true)
  for root in "${CUDA_HOME:-}" "${nvcc:+$(dirname "$(dirname "$(realpath "$nvcc")")")}" /usr/local/cuda; do
    [[ -n $root && -f $root/include/cuda.h && -f $root/include/cudaProfiler.h && -x $root/bin/nvcc ]] || continue
    version=$(sed -n 's/^#define CUDA_VERSION \([0-9]*\).*/\1/p' "$root/include/cuda.h")
    if ((${version:-0} >= 12000)); then
      echo "$root"
      return
    fi
  done
  return 1
}

# Prints the folders of the headers that `make setup-libraries` has fetched, as a list for CMake.
library_headers() {
  if [[ -f $TOOLS/cuda-libraries/.installed ]]; then printf '%s;' "$TOOLS"/cuda-libraries/nvidia/*/include; fi
}

create_prefix() {
  local prefix=$1
  shift
  if ! command -v micromamba >/dev/null; then
    [[ -z ${CI:-} ]] || die "CI needs micromamba, to install $*"
    say "micromamba is not installed, so the tests that need conda-forge's packages will be skipped"
    exit 0
  fi
  say "installing $* in $prefix"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# provide_with_dependencies NAME PACKAGE...: installs conda-forge's packages in build/conda/NAME.
provide_with_dependencies() {
  local prefix=$TOOLS/conda/$1
  shift
  once "$prefix/.installed" "$*" create_prefix "$prefix" "$@"
}

# The same for just these packages, so name every one that is needed.
provide() { provide_with_dependencies "$@" --no-deps; }
