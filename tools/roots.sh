# shellcheck shell=bash
# Debian roots with one ordinary user, who is called "user". Both functions need root, and common.sh.

# makeRoot RELEASE FOLDER PACKAGE,PACKAGE...     (a root that is there already is kept)
makeRoot() {
  [[ ! -e $2/home/user ]] || return 0
  "${root:?}/packaging/install-packages" debootstrap
  debootstrap --variant=minbase --include="$3" "$1" "$2" "$("$root/packaging/debian-mirror")" >"$2.log"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$2/usr/sbin/policy-rc.d"
  chroot "$2" useradd --create-home --shell /bin/bash user
}

# runInRoot FOLDER COMMAND     (whatever the command starts ends with it)
runInRoot() {
  # pivot_root, since the kernel allows no user namespace inside a chroot.
  # shellcheck disable=SC2016  # expanded by the inner shell
  unshare --mount --pid --fork --kill-child bash -euc '
    mount --bind "$0" "$0"
    cd "$0"
    mount -t proc proc proc
    mount --rbind /dev dev
    mount --rbind /sys sys
    pivot_root . .
    umount --lazy .
    su --login user --command "$1"
  ' "$1" "$2"
}
