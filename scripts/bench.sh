#!/usr/bin/env bash
# Times airstep beside its peers. `scripts/bench.sh --help` lists the rows and options.
# AIRSTEP names the binary to time; without it, dist/airstep is built.
[ -z "${AIRSTEP:-}" ] || AIRSTEP=$(realpath "$AIRSTEP")
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

install_node_modules
if [[ " $* " != *" --help "* ]]; then
  install_packages chromium-headless-shell hyperfine nats-server wrk || echo "the rows that need them will fail" >&2
  [ -n "${AIRSTEP:-}" ] || scripts/dist.sh >&2
  export AIRSTEP=${AIRSTEP:-$PWD/dist/airstep}
fi
exec node bench/main.mjs "$@"
