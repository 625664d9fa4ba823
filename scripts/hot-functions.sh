#!/usr/bin/env bash
# Rewrites engines/servo/hot-functions.gz: the functions that Servo runs for the example flows.
# Run it after an upgrade of Servo or Rust. A stale list costs memory and nothing else.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

install_packages valgrind
scripts/dist.sh
cp -r examples "$work"
ln -s "$build_cache/servo/airstep-fonts" "$work"
ln -s "$build_cache/servo-target/release/airstep-servo" "$work"
# airstep kills an engine's process group. Outside it, the helper ends with its input and valgrind has time to write.
cat >"$work/traced" <<'EOF'
#!/bin/sh
work=$(dirname "$(realpath "$0")")
exec setsid --fork --wait flock --shared "$work" valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no \
  --callgrind-out-file="$work/calls.%p" "$work/airstep-servo" "$@"
EOF
chmod +x "$work/traced"

RUNNER_SERVO_PATH=$work/traced dist/airstep test "$work/examples" --engine servo --workers 1 --timeout 120000
flock "$work" sed -nE "/^fn=/ { s/^fn=|'[0-9]+$//g; s/$symbol_hash//; /^0x/!p }" "$work"/calls.* |
  LC_ALL=C sort -u | gzip -9n >"$work/list"
mv "$work/list" engines/servo/hot-functions.gz
echo "$(gzip -dc engines/servo/hot-functions.gz | wc -l) functions; scripts/dist.sh links them together"
