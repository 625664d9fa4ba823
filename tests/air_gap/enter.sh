#!/bin/sh
# enter.sh ROOT TMP_OPTIONS AIRSTEP ARGUMENT…, under `unshare --mount --net --pid --fork`.
# Runs AIRSTEP as uid 65534 in ROOT, with only loopback, /proc, three devices and ROOT/tmp.
set -eu
root=$1 options=$2 airstep=$3
shift 3
PATH=/usr/sbin:/usr/bin:/sbin:/bin
ip link set lo up
mount -t proc proc "$root/proc"
case $options in
  size=*) mount -t tmpfs -o "$options" tmpfs "$root/tmp" ;;
  *) mount --bind -o "$options" "$root/tmp" "$root/tmp" ;;
esac
for device in null random urandom; do
  : >"$root/dev/$device"
  mount --bind "/dev/$device" "$root/dev/$device"
done
# A copy for each test would be a gigabyte.
: >"$root/airstep"
mount --bind -o ro "$airstep" "$root/airstep"
eval "${PREPARE:-}"
status=0
env -u PATH -u PREPARE "$(command -v unshare)" --root "$root" --wd /tmp --setuid 65534 --setgid 65534 /airstep "$@" || status=$?
ls -A "$root/tmp"/airstep-65534 >"$root/cache-listing" 2>/dev/null || true
exit "$status"
