#!/usr/bin/env bash
# Installs what the tests need and the build does not.
source "$(dirname "$0")/common.sh"

apt_install groff-base openmpi-bin unzip zip
scripts/conda-packages.sh
