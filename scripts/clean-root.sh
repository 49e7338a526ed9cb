#!/usr/bin/env bash
# clean-root.sh DIR [MIRROR]: as root, makes a Debian 12 in DIR with only git and make, and there follows the README from
# a clone of the last commit. Then it installs the .deb, and traces with that.
source "$(dirname "$0")/common.sh"

(($# >= 1)) || die "usage: scripts/clean-root.sh DIR [MIRROR]"
root=$(realpath "$1")
[[ ! -e $root ]] || die "$root exists already"
apt_install debootstrap
debootstrap --variant=minbase --include=git,make bookworm "$root" "${@:2}"
git clone --quiet --bare . "$root/srv/cudump.git"

# Packages are fetched as this machine fetches them.
for file in /etc/hosts /etc/pip.conf /usr/local/share/ca-certificates; do
  [[ ! -e $file ]] || cp --recursive --dereference --parents "$file" "$root"
done

# shellcheck disable=SC2016
unshare --mount --pid --fork bash -ec '
  mount -t proc none "$1/proc"
  mount --rbind /dev "$1/dev"
  mount --rbind /sys "$1/sys"
  exec chroot "$1" env -i PATH=/usr/sbin:/usr/bin HOME=/root bash -exc "
    git clone file:///srv/cudump.git /root/cudump
    cd /root/cudump
    make demo
    make test
    make package
    dpkg --install build/cudump_*.deb
    cudump doctor --sim
    cudump run --sim --live -- build/bin/saxpy"' - "$root"
