#!/bin/sh
# enter.sh ROOT TMP_OPTIONS COMMAND…, under `unshare --mount --net --pid --fork`.
# Runs COMMAND as uid 65534 in ROOT, with only loopback, /proc, three devices and ROOT/tmp.
set -eu
root=$1 options=$2
shift 2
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
eval "${PREPARE:-}"
status=0
env -u PATH -u PREPARE "$(command -v unshare)" --root "$root" --wd /tmp --setuid 65534 --setgid 65534 "$@" || status=$?
ls -A "$root/tmp"/airstep-65534 >"$root/cache-listing" 2>/dev/null || true
exit "$status"
