#!/usr/bin/env bash
# demo.sh BUILD: traces the saxpy example and shows the log.
source "$(dirname "$0")/common.sh"

build=$1

show_and_run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

driver=()
if ! reason=$("$build/bin/saxpy" 2>&1); then
  say "no usable GPU ($reason)"
  say "using the simulated driver, which accepts kernels but does not run them"
  driver=(--sim)
fi

trace=$(mktemp --directory "$build/demo-XXXX")
show_and_run "$build/bin/cudump" run "${driver[@]}" -o "$trace" -- "$build/bin/saxpy"
show_and_run "$build/bin/cudump" show "$trace"
